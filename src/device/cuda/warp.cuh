#pragma once

#include "device/cuda/launch.cuh"

namespace raymill::cuda {

/// Gives each of `Lanes` neighbouring threads their total under `+=`. `T` is made of 32-bit words.
template <int Lanes = 32, class T>
__device__ T warp_total(T value) {
  constexpr int words = sizeof(T) / sizeof(int);
#pragma unroll
  for (int step = Lanes / 2; step > 0; step /= 2) {
    int parts[words];
    memcpy(parts, &value, sizeof(T));
#pragma unroll
    for (int& part : parts) part = __shfl_xor_sync(all_lanes, part, step);
    T other;
    memcpy(&other, parts, sizeof(T));
    value += other;
  }
  return value;
}

}  // namespace raymill::cuda
