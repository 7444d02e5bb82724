// Gridding: each view's spectrum lies along a ray through the origin of the slice's spectrum, and is spread onto a
// periodic square grid whose inverse transform is the slice. Positions are in grid cells.
//
// A slice is real, so only the cells with x in [0, grid / 2] are made, and only frequencies k >= 0 are stored: sample
// -k is the conjugate of sample k. No two slices ever share a transform.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace raymill {

/// Sample k of this view lies at k * (x, y). Each step is a pair of floats, since k is large.
struct Ray {
  float x, x_rest;
  float y, y_rest;
  int view;
};

/// `count` rays from `first` on, in sorted order, wrapping round at the end.
struct RaySpan {
  int first;
  int count;
};

/// Frequencies from `first` to `last` inclusive; none if `last` is the smaller.
struct SampleSpan {
  int first;
  int last;
};

struct Gridding {
  int grid;          ///< Cells along each side; a multiple of 16.
  int samples;       ///< Stored frequencies of each view: half the padded row.
  int rays;          ///< Sorted by direction, folded into half a turn.
  int buckets;       ///< Equal parts of that half turn.
  float half_width;  ///< Of the spreading kernel.
  float beta;
};

RM_FN RaySpan ray_span(int first, int count) {
  const RaySpan span = {first, count};
  return span;
}

/// The "exponential of semicircle" kernel (Barnett, Magland and af Klinteberg, 2019).
RM_FN float spread_at(Gridding gridding, float distance) {
  const float z = distance / gridding.half_width;
  const float inside = 1 - z * z;
  return inside > 0 ? expf(-gridding.beta * z * z / (1 + sqrtf(inside))) : 0;
}

/// At least the rays that pass through the square of half-side `reach` round (x, y).
/// `first_in_bucket` has `buckets` + 1 entries.
RM_FN RaySpan rays_near(Gridding gridding, float x, float y, float reach, RM_GLOBAL const int* first_in_bucket) {
  const int buckets = gridding.buckets;
  const float distance = hypotf(x, y);
  const float across = reach * (fabsf(x) + fabsf(y));  // The square's half-extent across the ray, times distance.
  const float radius = 1.4143F * reach;
  if (distance > 0.5F * float(gridding.grid) + radius) return ray_span(0, 0);
  if (distance < 2 * radius) return ray_span(0, gridding.rays);
  const float per_radian = float(buckets) / 3.14159265F;
  const float middle = atan2f(y, x) * per_radian + 2 * float(buckets);
  const float half_angle = fminf(across / (distance * (distance - radius)), 0.53F) * per_radian + 0.25F;
  const int begin = int(middle - half_angle) % buckets;
  const int end = int(middle + half_angle) % buckets + 1;
  const int first = first_in_bucket[begin];
  return ray_span(first, first_in_bucket[end] - first + (end <= begin ? gridding.rays : 0));
}

/// The samples of `ray` inside the square of half-side `reach` round (x, y).
RM_FN SampleSpan samples_near(Gridding gridding, Ray ray, float x, float y, float reach) {
  const float per_x = 1 / (fabsf(ray.x) > 1e-12F ? ray.x : 1e-12F);
  const float per_y = 1 / (fabsf(ray.y) > 1e-12F ? ray.y : 1e-12F);
  const float reach_x = copysignf(reach, per_x);
  const float reach_y = copysignf(reach, per_y);
  const float limit = float(gridding.samples) - 1;
  const float first = fmaxf(fmaxf((x - reach_x) * per_x, (y - reach_y) * per_y), -limit);
  const float last = fminf(fminf((x + reach_x) * per_x, (y + reach_y) * per_y), limit);
  const SampleSpan span = {first <= last ? int(ceilf(first)) : 0, first <= last ? int(floorf(last)) : -1};
  return span;
}

/// k * step - origin, without the rounding of the large product.
RM_FN float offset_of(float k, float step, float step_rest, float origin) {
  return fmaf(k, step_rest, fmaf(k, step, -origin));
}

/// What multiplies a view's spectrum besides the filter: its weight, and a phase that moves the axis to the grid's
/// origin. The phase advances `turn` / 2^64 of a turn with each frequency.
struct ViewFactor {
  uint64_t turn;
  float weight;
};

/// The phase at frequency k, in half turns from -1 to 1.
RM_FN float half_turns_at(ViewFactor factor, int k) { return float(int((factor.turn * k) >> 32U)) * 0x1p-31F; }

/// Where a slice's row or column `pixel` lies in the grid's inverse transform.
RM_FN int cell_of(int pixel, int size, int grid) {
  const int cell = pixel - size / 2;
  return cell < 0 ? cell + grid : cell;
}

}  // namespace raymill
