// Copies from global to shared memory that run in the background where the card allows.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace raymill::cuda {

/// Which instructions a kernel may use. A card runs its own generation's kernels and, in tests, earlier ones.
enum class Generation : std::uint8_t { turing, ampere, hopper };

constexpr Generation generation_of(int capability) {
  return capability == 90 ? Generation::hopper : capability >= 80 ? Generation::ampere : Generation::turing;
}

/// The shared memory that a block may have on any card of a generation.
constexpr int shared_bytes_of(Generation generation) {
  return (generation == Generation::hopper ? 227 : generation == Generation::ampere ? 99 : 64) << 10;
}

/// Whether the architecture being compiled has a generation's instructions.
__device__ constexpr bool compiled_for([[maybe_unused]] Generation generation) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  return true;
#elif __CUDA_ARCH__ >= 800
  return generation != Generation::hopper;
#else
  return generation == Generation::turing;
#endif
}

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return std::uint32_t(__cvta_generic_to_shared(pointer));
}

template <Generation G>
__device__ void stage_copy(uint4* to, const uint4* from) {
  if constexpr (G == Generation::turing) {
    *to = __ldg(from);
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from));
  }
}

template <Generation G>
__device__ void commit_copies() {
  if constexpr (G != Generation::turing) asm volatile("cp.async.commit_group;");
}

/// Ends with every copy but those of the last `Pending` commits visible to the block.
template <Generation G, int Pending>
__device__ void await_copies() {
  if constexpr (G != Generation::turing) asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
  __syncthreads();
}

}  // namespace raymill::cuda
