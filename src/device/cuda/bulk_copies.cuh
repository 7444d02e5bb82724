// Hopper's means for warps that copy to serve warps that compute.
#pragma once

#include "device/cuda/staging.cuh"

namespace raymill::cuda {

/// Lives in shared memory. A round ends when enough threads have arrived and the copies that name it have landed.
class Barrier {
 public:
  /// The block must synchronise before any other use.
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&state_)), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&state_)) : "memory");
  }

  /// Waits for the end of `round`, which must be the current one or the one before. Round -1 has ended at the start.
  __device__ void await(int round) {
    asm volatile(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(shared_address(&state_)),
        "r"(round & 1)
        : "memory");
  }

 private:
  std::uint64_t state_;
};

/// From global to shared memory. The thread must not yet have arrived in this round of `landed`.
__device__ inline void bulk_copy(uint4* to, const uint4* from, int bytes, Barrier& landed) {
  asm volatile(
      "mbarrier.expect_tx.shared::cta.b64 [%3], %2;\n"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&landed))
      : "memory");
}

// A group of four warps changes its registers a thread to `Count`. The block's total cannot rise.

template <int Count>
__device__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

}  // namespace raymill::cuda
