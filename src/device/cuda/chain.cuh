// Short kernels in a row, each loaded while the one before it still runs.
#pragma once

#include <cooperative_groups.h>

#include "device/cuda/launch.cuh"

namespace raymill::cuda {

/// The first statement of a chained kernel: waits for the results of the kernel before it, and lets the next one load.
__device__ inline void take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Adds up what each block of a team holds, in the same order for all of them.
template <class T>
__device__ T team_total(T of_block) {
#if __CUDA_ARCH__ >= 900
  const auto team = cooperative_groups::this_cluster();
  if (team.num_blocks() == 1) return of_block;
  __shared__ alignas(T) char memory[sizeof(T)];
  T* own = reinterpret_cast<T*>(memory);
  if (threadIdx.x == 0) *own = of_block;
  team.sync();
  of_block = {};
  for (unsigned block = 0; block < team.num_blocks(); ++block) of_block += *team.map_shared_rank(own, block);
  team.sync();
#endif
  return of_block;
}

struct ChainedShape {
  dim3 blocks;
  dim3 threads;
  unsigned team = 1;  ///< Blocks along z that work together: up to 8, and one before Hopper.
};

/// For a kernel that begins with `take_turn`.
template <class... Parameters, class... Arguments>
void launch_chained(Queue& queue, const ChainedShape& shape, void (*kernel)(Parameters...),
                    const Arguments&... arguments) {
  const CudaQueue& gpu = gpu_queue(queue);
  // It is the code's generation that counts, not the card's: code built for an older one does not wait.
  cudaFuncAttributes built{};
  gpu.check(cudaFuncGetAttributes(&built, kernel), "launching a kernel");
  cudaLaunchAttribute attributes[] = {{cudaLaunchAttributeProgrammaticStreamSerialization},
                                      {cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  attributes[1].val.clusterDim = {1, 1, shape.team};
  cudaLaunchConfig_t config{shape.blocks, shape.threads, 0, gpu.stream(), attributes};
  if (built.ptxVersion >= 90) {
    config.numAttrs = shape.team > 1 ? 2 : 1;
    config.gridDim.z = shape.team;
  }
  gpu.check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace raymill::cuda
