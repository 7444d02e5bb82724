// Fourier transforms of 256 to 1024 values, in the registers of a few threads.
#pragma once

#include <vector>

#include "device/cuda/butterflies.cuh"
#include "registration/formulas.hpp"

namespace raymill::cuda {

/// Exchanging the parts before and after changes the exponent's sign.
template <int Sign, int Length>
__device__ __forceinline__ void transform_own(float2 (&v)[Length]) {
  const auto exchange = [&] {
#pragma unroll
    for (float2& value : v) value = {value.y, value.x};
  };
  if (Sign > 0) exchange();
  butterfly(v);
  if (Sign > 0) exchange();
}

/// One of a block's transforms, as one of its threads sees it. Before and after, thread t holds the values t + team j.
template <int Side>
struct Line {
  static constexpr int team = Side < 1024 ? 16 : Side / 32;
  static constexpr int held = Side / team;
  static constexpr int in_block = 4096 / Side;  // Within 48 KB of shared memory.
  static constexpr int block_threads = team * in_block;
  static constexpr int pitch = held * (team + 1) + 16 / in_block;  // Padded both ways, against bank conflicts.

  __device__ Line(int number, int t) : t(t) {
    __shared__ float2 lines[in_block * pitch];
    all = lines;
    own = all + number * pitch;
  }

  static std::vector<reg::Complex> twiddle_table() {
    std::vector<reg::Complex> table(Side);
    for (int i = 0; i < Side; ++i) table[i] = reg::phasor(float(i / team * (i % team)) / Side);
    return table;
  }

  /// Leaves the block's shared memory free for other use.
  template <int Sign>
  __device__ __forceinline__ void transform(float2 (&v)[held], const reg::Complex* __restrict__ twiddles) const {
    transform_own<Sign>(v);
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const reg::Complex twiddle = twiddles[team * k + t];
      own[k * (team + 1) + t] = k == 0 ? v[k] : complex_product(v[k], {twiddle.re, Sign * twiddle.im});
    }
    __syncthreads();

    // The second stage is `held` transforms of `team` values, of which a thread takes one or two.
    constexpr int turns = held / team;
    float2 parts[turns][team];
#pragma unroll
    for (int i = 0; i < held; ++i) parts[i / team][i % team] = own[(t + i / team * team) * (team + 1) + i % team];
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) transform_own<Sign>(parts[turn]);
#pragma unroll
    for (int j = 0; j < held; ++j) v[j] = parts[j % turns][j / turns];
  }

  int t;
  float2* all;
  float2* own;
};

}  // namespace raymill::cuda
