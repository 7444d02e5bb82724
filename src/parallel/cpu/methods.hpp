#pragma once

#include <memory>

#include "parallel/kernels.hpp"

namespace raymill::cpu {

std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, int depth, Layout& layout);
std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, int depth, Layout& layout);

}  // namespace raymill::cpu
