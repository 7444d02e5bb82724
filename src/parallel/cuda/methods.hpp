#pragma once

#include "parallel/kernels.hpp"

namespace raymill::cuda {

/// One weight serves this many slices: a warp's lanes, and the width of a tensor-core product.
inline constexpr int fourier_depth = 32;
inline constexpr int direct_depth = 128;

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, int capability, Layout& layout);
std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, int capability, Layout& layout);

}  // namespace raymill::cuda
