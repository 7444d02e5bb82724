#include "parallel/cuda/methods.hpp"

#include "device/cuda/cuda_device.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {

std::vector<Index> parallel_depths(const ParallelPlan& plan) {
  return depths_from(plan.method == Method::direct ? direct_depth : fourier_depth);
}

std::unique_ptr<Backprojector> make_backprojector(const ParallelPlan& plan, Index depth, const Device& device,
                                                  Layout& layout) {
  return plan.method == Method::direct ? make_direct(plan, depth, capability_of(device), layout)
                                       : make_fourier(plan, depth, capability_of(device), layout);
}

}  // namespace raymill::cuda
