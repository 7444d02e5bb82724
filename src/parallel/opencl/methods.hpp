#pragma once

#include "device/opencl/launch.hpp"
#include "parallel/kernels.hpp"

namespace raymill::opencl {

/// A program that is built for groups of one size, its `GROUP`.
struct GroupedCode {
  Code code;
  Index group;
};

/// For groups of `wanted` work-items, which is a power of two, or the most that the device allows this kernel.
GroupedCode fit_groups(Queue& queue, const Code& code, const char* kernel, Index wanted);

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, Layout& layout);
std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, Layout& layout);

}  // namespace raymill::opencl
