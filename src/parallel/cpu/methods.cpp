#include "parallel/cpu/methods.hpp"

#include "core/fail.hpp"
#include "device/cpu/lanes.hpp"

namespace raymill::cpu {

std::vector<Index> parallel_depths(const ParallelPlan& /*plan*/) {
  std::vector<Index> depths;
  for (Index depth = lane_count(); depth >= 1; depth /= 2) depths.push_back(depth);
  return depths;
}

std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& /*device*/,
                                                  Layout& layout) {
  if (depth < 1 || depth > lane_count()) fail("the CPU takes 1 to {} slices at once, not {}", lane_count(), depth);
  return (plan.method == Method::direct ? make_direct : make_fourier)(plan, int(depth), layout);
}

}  // namespace raymill::cpu
