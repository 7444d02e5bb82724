// Scales data of any magnitude into float16's range, by a power of two so that no digit changes.
#pragma once

#include <cuda_runtime.h>

namespace raymill::cuda {

/// Keeps in `peak`, which starts at zero, the exponent bits of the largest magnitude. Those rarely rise, so few
/// threads need the atomic.
__device__ inline void note_peak(unsigned* peak, float2 values) {
  const unsigned exponent = __float_as_uint(fmaxf(fabsf(values.x), fabsf(values.y))) & 0x7f800000U;
  if (exponent > *peak) atomicMax(peak, exponent);
}

/// The factor that brings that peak just under 2^`top`.
__device__ inline float scale_under(unsigned top, unsigned peak) {
  return __uint_as_float(min(253U + top - (peak >> 23U), 227U) << 23U);
}

}  // namespace raymill::cuda
