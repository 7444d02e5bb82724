#include "parallel/opencl/methods.hpp"

#include <algorithm>
#include <bit>

#include "parallel/gpu_plan.hpp"

namespace raymill::opencl {

Index group_for(const Device& device, Index wanted) {
  return std::min(wanted, Index(std::bit_floor(std::uint64_t(limits_of(device).group_size))));
}

std::vector<Index> parallel_depths(const ParallelPlan& plan) {
  if (plan.method == Method::direct) return {16, 8, 4, 1};  // It keeps slices in fours, so two would save nothing.
  return depths_from(32);                                   // fourier.cl sizes its local memory for this.
}

std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& device,
                                                  Layout& layout) {
  return (plan.method == Method::direct ? make_direct : make_fourier)(plan, depth, device, layout);
}

}  // namespace raymill::opencl
