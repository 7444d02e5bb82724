// What the kernels of the direct method share.
#pragma once

#include <cuda_fp16.h>

#include "core/view.hpp"
#include "device/cuda/half_scale.cuh"
#include "device/device.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {

/// Slices in one 16-byte load.
inline constexpr int slices_per_group = 8;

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
__device__ inline __half2 hat_pair(float distance, float step) {
  return __hfma2_sat(__habs2(__floats2half2_rn(distance, distance - step)), __float2half2_rn(-1), __float2half2_rn(1));
}

// Each adds a range of views to the slices; the range that starts at 0 overwrites them.

/// From `filtered`, as (slice, view, oversampled bin). With `round_to_half` it gives what the tensor cores would, so
/// that a few slices equal their part of a large run.
void backproject_plain(const DirectGeometry& geometry, View3<const float> filtered, const Range& views,
                       bool round_to_half, Queue& queue);

/// From scaled float16 `samples`, as (view and phase, group of slices, bin). Phase p holds oversampled bins p, p +
/// `oversample`, and so on.
void backproject_tensor(const DirectGeometry& geometry, View3<const uint4> samples, const Range& views, int capability,
                        Queue& queue);

}  // namespace raymill::cuda
