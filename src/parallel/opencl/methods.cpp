#include "parallel/opencl/methods.hpp"

#include <algorithm>
#include <bit>

#include "parallel/gpu_plan.hpp"

namespace raymill::opencl {

GroupedCode fit_groups(Queue& queue, const Code& code, const char* kernel, Index wanted) {
  for (Index group = std::min(wanted, Index(std::bit_floor(std::uint64_t(limits_of(queue).group_size))));; group /= 2) {
    Code sized{code.text, code.options + " -DGROUP=" + std::to_string(group)};
    if (largest_group(queue, sized, kernel) >= group) return {std::move(sized), group};
  }
}

std::vector<Index> parallel_depths(const ParallelPlan& plan) {
  if (plan.method == Method::direct) return {16, 8, 4, 1};  // It keeps slices in fours, so two would save nothing.
  return depths_from(32);                                   // fourier.cl sizes its local memory for this.
}

std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& /*device*/,
                                                  Layout& layout) {
  return (plan.method == Method::direct ? make_direct : make_fourier)(plan, depth, layout);
}

}  // namespace raymill::opencl
