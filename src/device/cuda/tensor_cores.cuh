// Tensor-core products of float16 operands into float32 sums.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "device/cuda/staging.cuh"

namespace raymill::cuda {

__device__ inline std::uint32_t bits_of(__half2 pair) { return reinterpret_cast<const std::uint32_t&>(pair); }

/// Four 8 x 8 matrices, transposed; each lane names one 16-byte row.
__device__ inline uint4 load_transposed(std::uint32_t row_address) {
  uint4 m;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
               : "r"(row_address)
               : "memory");
  return m;
}

/// A warp's (16 x 8) += (16 x 16) (16 x 8).
template <Generation G>
__device__ void multiply_add(float* d, const uint4& a, std::uint32_t b_low, std::uint32_t b_high) {
  if constexpr (G == Generation::turing) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};\n"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
  }
}

#define RM_EIGHT(i)                                                                                     \
  "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3]), "+f"(d[(i) + 4]), "+f"(d[(i) + 5]), \
      "+f"(d[(i) + 6]), "+f"(d[(i) + 7])
#define RM_THIRTY_TWO(i) RM_EIGHT(i), RM_EIGHT((i) + 8), RM_EIGHT((i) + 16), RM_EIGHT((i) + 24)

/// Names a right-hand matrix in shared memory: 16 consecutive rows of 64 columns, with any further 64 columns `pitch`
/// bytes on. The 16 bytes of columns 8g to 8g + 7 lie in place g ^ (address / 128 % 8) of their row.
__device__ inline std::uint32_t swizzled_operand(const void* first_row, std::uint32_t pitch) {
  return pitch / 16 << 16U | shared_address(first_row) / 16;
}

/// Four warps' (64 x N) += (64 x 16) (16 x N) for N = 64 or 128, between `begin_products` and `end_products`. `b` is a
/// `swizzled_operand`.
template <int Length>
__device__ void group_multiply_add(float (&d)[Length], const uint4& a, std::uint32_t b) {
  // The 128-byte swizzle, and 1,024 bytes from one eight rows to the next.
  const std::uint64_t descriptor = std::uint64_t{1U << 30U | 1024 / 16} << 32U | b;
  if constexpr (Length == 32) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,"
        "%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 1;"
        : RM_THIRTY_TWO(0)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor));
  } else {
    static_assert(Length == 64);
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,"
        "%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, {%64,%65,%66,%67}, %68, "
        "1, 1, 1, 1;"
        : RM_THIRTY_TWO(0), RM_THIRTY_TWO(32)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor));
  }
}

/// Keeps the compiler from moving a use of the sums, or the making of an operand, across the products' fences.
__device__ inline void pin(float (&d)[32]) { asm volatile("" : RM_THIRTY_TWO(0)); }
__device__ inline void pin(float (&d)[64]) { asm volatile("" : RM_THIRTY_TWO(0), RM_THIRTY_TWO(32)); }
__device__ inline void pin(uint4& a) { asm volatile("" : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w)); }

#undef RM_THIRTY_TWO
#undef RM_EIGHT

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;"); }

/// Waits for all but the last `Pending` runs of products.
template <int Pending>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending));
}

__device__ inline void end_products() { asm volatile("wgmma.commit_group.sync.aligned;"); }

}  // namespace raymill::cuda
