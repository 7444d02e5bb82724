// What the kernels of the direct method share.
#pragma once

#include <cuda_fp16.h>

#include "core/view.hpp"
#include "device/cuda/half_scale.cuh"
#include "device/cuda/staging.cuh"
#include "device/device.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {

/// Float16 samples lie in planes of slices. A bin holds its plane's slices together, in groups of 16 bytes.
inline constexpr int slices_per_group = 8;
inline constexpr int groups_per_plane = 8;
inline constexpr int slices_per_plane = slices_per_group * groups_per_plane;

/// A group's place in its bin, or the group in a place. Eight bins of one group then lie in different banks.
__device__ inline int swizzled(int group, int bin) { return int(unsigned(group) ^ unsigned(bin) % groups_per_plane); }

struct DirectGeometry {
  const DirectView* views;
  int oversample;
  View3<float> slices;
  const unsigned* peaks;  ///< The exponent bits of each slice's largest filtered value.

  /// Where pixel (x, y) lands. Float32 would be off by 1e-3 of a bin on a wide detector.
  [[nodiscard]] __device__ double position(const DirectView& view, float x, float y) const {
    const float middle = 0.5F * float(slices.columns - 1);
    return fma(double(x - middle), view.direction.x, fma(double(y - middle), view.direction.y, view.middle));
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
