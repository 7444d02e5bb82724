// Fourier transforms of 64 to 2048 values, in the registers of a few threads.
#pragma once

#include <vector>

#include "device/cuda/butterflies.cuh"
#include "registration/formulas.hpp"

namespace raymill::cuda {

/// Exchanging the parts before and after changes the exponent's sign.
template <int Sign, int Length>
__device__ __forceinline__ void transform_own(reg::Complex (&v)[Length]) {
  float2 values[Length];
#pragma unroll
  for (int i = 0; i < Length; ++i) values[i] = Sign < 0 ? float2{v[i].re, v[i].im} : float2{v[i].im, v[i].re};
  butterfly(values);
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    v[i] = Sign < 0 ? reg::Complex{values[i].x, values[i].y} : reg::Complex{values[i].y, values[i].x};
  }
}

/// One of a block's transforms, as one of its threads sees it. Before and after, thread t holds the values t + team j.
template <int Side>
struct Line {
  static constexpr int team = Side < 256 ? 8 : Side < 1024 ? 16 : Side / 32;
  static constexpr int held = Side / team;
  static constexpr int in_block = Side <= 256 ? 16 : 4096 / Side;  // Within 48 KB of shared memory.
  static constexpr int block_threads = team * in_block;
  static constexpr int pitch = held * (team + 1) + 16 / in_block;  // Padded both ways, against bank conflicts.

  __device__ Line(int number, int t) : t(t) {
    __shared__ float2 lines[in_block * pitch];
    all = reinterpret_cast<reg::Complex*>(lines);
    own = all + number * pitch;
  }

  static std::vector<reg::Complex> twiddle_table() {
    std::vector<reg::Complex> table(Side);
    for (int i = 0; i < Side; ++i) table[i] = reg::phasor(float(i / team * (i % team)) / Side);
    return table;
  }

  /// Leaves the block's shared memory free for other use.
  template <int Sign>
  __device__ __forceinline__ void transform(reg::Complex (&v)[held], const reg::Complex* __restrict__ twiddles) const {
    transform_own<Sign>(v);
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const reg::Complex twiddle = twiddles[team * k + t];
      own[k * (team + 1) + t] = k == 0 ? v[k] : v[k] * reg::Complex{twiddle.re, Sign * twiddle.im};
    }
    __syncthreads();
    if constexpr (team > held) {
      finish_half<Sign>(v, twiddles);
    } else {
      finish_whole<Sign>(v);
    }
  }

  /// The second stage is `held` transforms of `team` values, of which a thread takes one or two.
  template <int Sign>
  __device__ __forceinline__ void finish_whole(reg::Complex (&v)[held]) const {
    constexpr int turns = held / team;
    reg::Complex parts[turns][team];
#pragma unroll
    for (int i = 0; i < held; ++i) parts[i / team][i % team] = own[(t + i / team * team) * (team + 1) + i % team];
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) transform_own<Sign>(parts[turn]);
#pragma unroll
    for (int j = 0; j < held; ++j) v[j] = parts[j % turns][j / turns];
  }

  /// Two threads share one of those, and take its even and its odd frequencies.
  template <int Sign>
  __device__ __forceinline__ void finish_half(reg::Complex (&v)[held],
                                              const reg::Complex* __restrict__ twiddles) const {
    const reg::Complex* values = own + t % held * (team + 1);
    const int odd = t / held;
#pragma unroll
    for (int i = 0; i < held; ++i) {
      const reg::Complex twiddle = twiddles[team * i + odd * held];
      v[i] = (values[i] + values[i + held] * float(1 - 2 * odd)) * reg::Complex{twiddle.re, Sign * twiddle.im};
    }
    __syncthreads();
    transform_own<Sign>(v);
  }

  int t;
  reg::Complex* all;
  reg::Complex* own;
};

}  // namespace raymill::cuda
