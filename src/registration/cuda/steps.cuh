// What is done before and after each axis's transform, whatever the size. Two real columns go through one complex
// transform, as its real and imaginary parts.
#pragma once

#include <cuda_fp16.h>

#include "filter/pair_formulas.hpp"
#include "registration/cuda/stages.cuh"

namespace raymill::cuda {

/// Of the columns x and x + 1.
template <class T>
struct alignas(8) Pair {
  T first;
  T second;
};

/// A spectrum's value in float16.
struct Halves {
  unsigned bits;
};

__device__ inline Halves halved(float re, float im) {
  const __half2 both = __floats2half2_rn(re, im);
  return {reinterpret_cast<const unsigned&>(both)};
}
__device__ inline float2 widened(Halves value) { return __half22float2(reinterpret_cast<const __half2&>(value.bits)); }

// Below, `pairs` are the pixels of the columns x and x + 1 in the rows `y_of(i)`, and the window there is `along_x`
// times `along_y(i)`.

template <bool HasMask, int N, class YOf, class AlongY>
__device__ __forceinline__ void add_levels(Level& level, const float2 (&pairs)[N], const Stage& stage, float2 along_x,
                                           YOf y_of, int x, AlongY along_y) {
  Level left;
  Level right;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float2 mask = HasMask ? stage.mask_at(min(y_of(i), stage.setup.rows - 1), x) : float2{1, 1};
    left.add(pairs[i].x, along_y(i) * mask.x);
    right.add(pairs[i].y, along_y(i) * mask.y);
  }
  level.add(left, along_x.x);
  level.add(right, along_x.y);
}

template <int N, class YOf, class AlongY>
__device__ __forceinline__ void window_pairs(float2 (&pairs)[N], const Stage& stage, float mean, float2 along_x,
                                             YOf y_of, int x, AlongY along_y) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float down = along_y(i);
    pairs[i] = {(pairs[i].x - mean) * (along_x.x * down), (pairs[i].y - mean) * (along_x.y * down)};
  }
  if (stage.mask == nullptr) return;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const float2 mask = stage.mask_at(y_of(i), x);
    pairs[i] = {pairs[i].x * mask.x, pairs[i].y * mask.y};
  }
}

/// So that their spectra will be fractions of the frame's span. `at_row` gives the window along y.
template <int N, class YOf, class AtRow>
__device__ __forceinline__ void window_pairs(float2 (&pairs)[N], const Stage& stage, const reg::Aim& aim,
                                             const Level& level, YOf y_of, int x, AtRow at_row) {
  const reg::Window across = aim.along_x(stage.setup);
  const float scale = 0.5F / level.span();  // `parted` doubles.
  window_pairs(pairs, stage, level.mean(), {across(x) * scale, across(x + 1) * scale}, y_of, x,
               [&](int i) { return at_row(y_of(i)); });
}

/// From the joint spectrum at ky and -ky.
__device__ inline Pair<Halves> column_spectra(float2 ahead, float2 behind) {
  const float4 both = parted(ahead, behind);
  return {halved(both.x, both.y), halved(both.z, both.w)};
}

/// The joint spectrum at `bin`, which lies in part number `part` of `Parts` equal ones. The compiler knows those.
template <int Parts, class PairAt>
__device__ __forceinline__ float2 joint_spectrum(int bin, int part, int height, PairAt pair_at) {
  const int ky = 2 * part < Parts ? bin : height - bin;
  const bool is_nyquist = 2 * part == Parts && ky == height / 2;
  const Pair<Packed> pair = is_nyquist ? Pair<Packed>{} : pair_at(ky);
  return joined(as_pair(unpacked(pair.first)), as_pair(unpacked(pair.second)), 2 * part + 1, 2 * Parts);
}

template <bool KnowsShift>
__device__ Packed stored_cross(const reg::Setup& setup, reg::Complex cross) {
  return packed(!KnowsShift && setup.recipe == Recipe::plain ? reg::whitened(cross) : cross);
}

/// A thread's part in multiplying a block's rows with the base's, and in summing their rings.
template <bool KnowsShift>
class RowCrosser {
 public:
  /// `setup` may be a copy of the stage's with sides that the compiler knows.
  __device__ RowCrosser(const Stage& stage, const reg::Setup& setup, int frame, int ky)
      : stage_(stage),
        setup_(setup),
        frame_(frame),
        ky_(ky),
        span_(stage.level(frame).span()),
        aim_(stage.aim(frame)),
        turns_{aim_.shift.y / float(setup.height), aim_.shift.x / float(setup.width)},
        base_(
            settled(reinterpret_cast<const float2*>(stage.base) + Index{aim_.level} * setup.bins() + ky * setup.width)),
        cross_(settled(stage.cross + Index{frame} * setup.bins() + ky * setup.width)),
        first_corner_(start_of(setup.first_corner, ky)) {}

  [[nodiscard]] __device__ float2 base_at(int kx) const { return __ldg(base_ + kx); }

  /// Stores the cross-spectrum. Gives the bin's tally: the frame's power, and the cross-spectrum once aligned.
  __device__ float2 cross(int kx, int frequency, float2 spectrum, float2 of_base) {
    const reg::Complex value = as_complex(spectrum) * span_;
    const reg::Complex cross = value * as_complex(of_base);
    cross_[kx] = stored_cross<KnowsShift>(setup_, cross);
    if (abs(frequency) >= first_corner_) corner_ = {corner_.x + cross.re, corner_.y + cross.re * cross.re};
    const float turns = float(ky_) * turns_.y + float(frequency) * turns_.x;
    return {power_of(value), KnowsShift ? (cross * reg::phasor(turns)).re : 0};
  }

  /// For the whole block, whose 2^`row_bits` rows have `tally_at(row, kx)`. A thread takes one row of a ring.
  template <class TallyAt>
  __device__ void sum_rings(int part, int row_bits, TallyAt tally_at) const {
    __shared__ float2 corners[32];
    const float2 corner{warp_total(corner_.x), warp_total(corner_.y)};
    if (threadIdx.x % 32 == 0) corners[threadIdx.x / 32] = corner;
    __syncthreads();
    const int row = int(threadIdx.x) & ((1 << row_bits) - 1);
    const int ky = (part << row_bits) + row;
    for (int thread = int(threadIdx.x); (thread & ~31) >> row_bits < setup_.rings; thread += int(blockDim.x)) {
      const int ring = thread >> row_bits;
      reg::RingSums sums;
      if (ring < setup_.rings && ky < setup_.height / 2) {
        sums = sum_of(ky, start_of(ring, ky), start_of(ring + 1, ky), [&](int kx) { return tally_at(row, kx); });
      }
      for (int step = 1; step < 1 << row_bits; step *= 2) {
        sums.power += __shfl_xor_sync(all_lanes, sums.power, step);
        if (KnowsShift) sums.aligned += __shfl_xor_sync(all_lanes, sums.aligned, step);
        if (KnowsShift) sums.turned += __shfl_xor_sync(all_lanes, sums.turned, step);
      }
      if (row > 0 || ring >= setup_.rings) continue;
#pragma unroll 1
      for (int warp = 0; ring == setup_.rings - 1 && warp < blockDim.x / 32; ++warp) {
        sums.real += corners[warp].x;
        sums.squares += corners[warp].y;
      }
      stage_.ring_sums[(Index{frame_} * stage_.parts.of_rows + part) * setup_.rings + ring] = sums;
    }
  }

 private:
  [[nodiscard]] __device__ int start_of(int ring, int ky) const {
    return __ldg(stage_.ring_starts + (ring * (setup_.height / 2) + ky));
  }

  /// Over kx from `begin` to `end`, and their mirrors.
  template <class TallyAt>
  [[nodiscard]] __device__ reg::RingSums sum_of(int ky, int begin, int end, TallyAt tally_at) const {
    const bool has_zero = begin == 0 && end > 0;  // Which is its own mirror.
    reg::Complex sum = has_zero ? as_complex(tally_at(0)) : reg::Complex{};
#pragma unroll 2
    for (int kx = max(begin, 1); kx < end; ++kx) {
      sum = sum + as_complex(tally_at(kx)) + as_complex(tally_at(setup_.width - kx));
    }
    if (!KnowsShift) return {sum.re};
    // The cosines are a geometric series.
    const auto sinc = [](float angle) { return fabsf(angle) < 0.02F ? 1 : sinf(angle) / angle; };
    const auto count = float(end - begin);
    const float half_step = reg::two_pi / 2 * turns_.x;
    const float cosines =
        count * reg::phasor(float(begin + end - 1) * turns_.x / 2).re * sinc(count * half_step) / sinc(half_step);
    return {sum.re, sum.im, reg::phasor(float(ky) * turns_.y).re * (2 * cosines - float(has_zero))};
  }

  const Stage& stage_;
  const reg::Setup& setup_;
  int frame_;
  int ky_;
  float span_;
  reg::Aim aim_;
  reg::Offset turns_;  ///< Of the shift, for each step in frequency.
  const float2* base_;
  Packed* cross_;
  int first_corner_;  ///< The least kx beyond half a cycle a pixel.
  float2 corner_{};   ///< The sum of those bins' real parts, and of their squares.
};

/// Into a frame's weights. The first ring's thread also writes what follows the rings.
__device__ inline void store_weight(float* weights, const reg::Setup& setup, int ring, const reg::RingSums& sums,
                                    const reg::BaseRing& base, const reg::SpectrumSums& all, bool knows_shift) {
  weights[ring] = ring_weight(setup, sums, base, all, knows_shift);
  if (ring > 0) return;
  weights[setup.rings] = 0;
  weights[setup.rings + 1] = fixed_pattern(setup, all);
}

/// Keeps the highest of a block's samples.
__device__ inline void keep_highest(const Stage& stage, int frame, Highest highest) {
  highest = block_total(highest);
  if (threadIdx.x == 0) stage.highest[frame * gridDim.x + blockIdx.x] = highest;
}

}  // namespace raymill::cuda
