// A block's Fourier transform of one line, in shared memory. The line's length is 16 times a product of 2s, 3s and 5s.
//
// The first pass splits the line into 16 strands, which then lie side by side, one to a lane. Later passes work on them
// in place, so that no length or stride can cause a bank conflict, and leave the frequencies in digit-reversed order.
#pragma once

#include "device/cuda/butterflies.cuh"
#include "device/cuda/fft.hpp"

namespace raymill::cuda {

inline constexpr int strands = 16;
inline constexpr int strand_pitch = strands + 1;  // Odd, for the first pass, whose lanes lie along the strands.
inline constexpr int most_line_threads = 1024;    // A thread takes one value of each strand.

using Radices = std::integer_sequence<int, 16, 15, 12, 10, 9, 8, 6, 5, 4, 3, 2>;

struct BlockFft {
  int strand_length;
  unsigned radices;   ///< Of the passes after the first: five bits each, from the lowest.
  const int* places;  ///< Where each frequency of strand 0 ends up.
};

namespace detail {

extern __shared__ float2 shared_line[];  // NOLINT(bugprone-dynamic-static-initializers): the launch gives its size.

/// An inverse transform is a forward one with the parts exchanged before and after.
template <Direction D>
__device__ float2 oriented(float2 value) {
  return D == Direction::forward ? value : float2{value.y, value.x};
}

/// Multiplies value k by exp(-2 pi i k `place` / `span`).
template <int N>
__device__ __forceinline__ void twiddle(float2 (&values)[N], int place, int span) {
  float2 powers[N];
  sincospif(__fdividef(float(-2 * place), float(span)), &powers[1].y, &powers[1].x);
#pragma unroll
  for (int k = 1; k < N; ++k) {
    if (k > 1) powers[k] = complex_product(powers[k / 2], powers[k - k / 2]);
    values[k] = complex_product(values[k], powers[k]);
  }
}

/// Splits each run of `span` values into `Radix` runs of `stride`.
template <int Radix>
__device__ __forceinline__ int strand_pass(int strand_length, unsigned span) {
  const unsigned stride = span / Radix;
  for (unsigned number = threadIdx.x / strands; number * Radix < strand_length; number += blockDim.x / strands) {
    const unsigned place = number % stride;
    float2* first = shared_line + ((number - place) * Radix + place) * strand_pitch + threadIdx.x % strands;
    float2 values[Radix];
#pragma unroll
    for (int i = 0; i < Radix; ++i) values[i] = first[i * stride * strand_pitch];
    butterfly(values);
    if (stride > 1) twiddle(values, int(place), int(span));
#pragma unroll
    for (int i = 0; i < Radix; ++i) first[i * stride * strand_pitch] = values[i];
  }
  __syncthreads();
  return int(stride);
}

/// Not inlined, so that a file's kernels share the compiling of it.
template <int... Radix>
__device__ __noinline__ void strand_passes(int strand_length, unsigned radices,
                                           std::integer_sequence<int, Radix...> /*all*/) {
  for (int span = strand_length; radices != 0; radices >>= 5U) {
    (void)((radices % 32 == Radix && (span = strand_pass<Radix>(strand_length, span)) > 0) || ...);
  }
}

}  // namespace detail

/// A transformed line, by bin.
template <Direction D>
struct SharedLine {
  const int* places;

  __device__ float2 operator()(unsigned bin) const {
    return detail::oriented<D>(detail::shared_line[__ldg(places + bin / strands) + bin % strands]);
  }
};

/// Every thread of the block calls it. `value_at(bin)` may read the result of an earlier call.
template <Direction D, class ValueAt>
__device__ SharedLine<D> transform_in_block(const BlockFft& fft, ValueAt value_at) {
  const int place = min(int(threadIdx.x), fft.strand_length - 1);
  float2 values[strands];
#pragma unroll
  for (int i = 0; i < strands; ++i) values[i] = detail::oriented<D>(value_at(place + i * fft.strand_length));
  butterfly(values);
  detail::twiddle(values, place, strands * fft.strand_length);
  __syncthreads();
  if (place == int(threadIdx.x)) {
#pragma unroll
    for (int i = 0; i < strands; ++i) detail::shared_line[place * strand_pitch + i] = values[i];
  }
  __syncthreads();
  detail::strand_passes(fft.strand_length, fft.radices, Radices{});
  return {fft.places};
}

}  // namespace raymill::cuda
