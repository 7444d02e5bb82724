// What the kernels of the direct method share.
#pragma once

#include <cuda_fp16.h>

#include "core/view.hpp"
#include "device/cuda/half_scale.cuh"
#include "device/cuda/staging.cuh"
#include "device/device.hpp"

namespace raymill::cuda {

/// Float16 samples lie in planes of slices. A bin holds its plane's slices together, in groups of 16 bytes.
inline constexpr int slices_per_group = 8;
inline constexpr int groups_per_plane = 8;
inline constexpr int slices_per_plane = slices_per_group * groups_per_plane;

/// A group's place in its bin, or the group in a place. Eight bins of one group then lie in different banks.
__device__ inline int swizzled(int group, int bin) { return int(unsigned(group) ^ unsigned(bin) % groups_per_plane); }

/// Bins with 32 bits of fraction. Float32 would be off by 1e-3 of a bin on a wide detector.
using Fixed = std::int64_t;
inline constexpr Fixed one_bin = Fixed{1} << 32U;

__device__ inline int whole_bins(Fixed position) { return int(position >> 32U); }

/// Every kernel places a pixel from the middle of its 8 x 8 tile. Where weights are rounded to float16, both parts are
/// multiples of a grain that makes float32 sums exact, so that all kernels round alike.
struct TiledView {
  Fixed origin;      ///< Where the first tile's middle lands in the kept bins, before oversampling...
  Fixed across;      ///< ...and how much further the next in its row does...
  Fixed down;        ///< ...and the next in its column.
  float2 direction;  ///< From one pixel to the next, in oversampled bins.
  int first_bin;     ///< As in `DirectView`.
  float weight;

  [[nodiscard]] __device__ Fixed middle_of(int tile_x, int tile_y) const {
    return origin + tile_x * across + tile_y * down;
  }
};

struct DirectGeometry {
  static constexpr float fine_bin = 0x1p-22F;

  const TiledView* views;
  int oversample;
  int grain;  ///< A power of two, in units of `fine_bin`.
  View3<float> slices;
  const unsigned* peaks;  ///< The exponent bits of each slice's largest filtered value.

  /// In oversampled bins. `position` lies less than 64 bins past `bin`, and `oversample` is at most 16.
  [[nodiscard]] __device__ float distance(Fixed position, int bin) const {
    const auto fine = unsigned((position - bin * one_bin) >> 10U);
    return float(fine * unsigned(oversample) & unsigned(-grain)) * fine_bin;
  }
};

/// With the peak just under 2^14, float16 keeps most of its range for what lies below.
__device__ inline float half_scale(unsigned peak) { return scale_under(14, peak); }

/// The interpolation weights, rounded to float16, of two bins that lie `distance` and `distance` - `step` away.
__device__ inline __half2 hat_pair(float distance, float step, __half2 peak = __float2half2_rn(1)) {
  return __hfma2_sat(__habs2(__floats2half2_rn(distance, distance - step)), __float2half2_rn(-1), peak);
}

/// Calls `work(add)`, where `add(pixel, sum)` adds or overwrites. Only one thread adds to a pixel, but the atomic
/// spares it the wait for a load.
__device__ __forceinline__ void with_adder(bool overwrites, auto work) {
  if (overwrites) {
    work([](float* pixel, float sum) { *pixel = sum; });
  } else {
    work([](float* pixel, float sum) { atomicAdd(pixel, sum); });
  }
}

/// Adds a range of views of `filtered`, as (slice, view, oversampled bin), to the slices; the range that starts at 0
/// overwrites them. With `round_to_half` it gives what the tensor cores would, so that a few slices equal their part of
/// a large run.
void backproject_plain(const DirectGeometry& geometry, View3<const float> filtered, const Range& views,
                       bool round_to_half, Queue& queue);

/// A float32 is nearly the sum of two float16 parts.
enum class Part : std::uint8_t { rounded, remainder };

/// A "ray" is one phase of one view. Phase p holds oversampled bins p, p + `oversample`, and so on.
struct TensorJob {
  DirectGeometry geometry;
  View3<const uint4> samples;  ///< Scaled float16, as (plane, ray, bin and place).
  int first_ray;               ///< The one that `samples` starts with.
  bool overwrites;

  [[nodiscard]] __device__ int rays() const { return int(samples.rows); }
  [[nodiscard]] __device__ const uint4* bin(int plane, int ray, int bin) const {
    return samples.row(plane, ray) + Index{bin} * groups_per_plane;
  }
};

void backproject_tensor(const TensorJob& job, Generation generation, Queue& queue);
void backproject_hopper(const TensorJob& job, Part of_weights, Queue& queue);

}  // namespace raymill::cuda
