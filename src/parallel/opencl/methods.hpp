#pragma once

#include "device/opencl/launch.hpp"
#include "parallel/kernels.hpp"

namespace raymill::opencl {

/// The work-items in a group: `wanted`, which is a power of two, or the most that the device allows.
Index group_for(const Device& device, Index wanted);

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, const Device& device,
                                            Layout& layout);
std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, const Device& device, Layout& layout);

}  // namespace raymill::opencl
