// What FDK does to a detector row before the ramp filter.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace raymill {

/// The arctangent to 1e-7 (Abramowitz and Stegun, 4.4.49). Unlike the library's, compilers can vectorise it.
RM_FN float arctangent(float x) {
  const bool steep = fabsf(x) > 1;
  const float t = steep ? 1 / x : x;
  const float s = t * t;
  const float high = -0.0752896400F + s * (0.0429096138F + s * (-0.0161657367F + s * 0.0028662257F));
  const float angle =
      t * (1 + s * (-0.3333314528F + s * (0.1999355085F + s * (-0.1420889944F + s * (0.1065626393F + s * high)))));
  return steep ? copysignf(1.57079633F, x) - angle : angle;
}

/// 1 + sin(pi t / 2) from t = -1 to 1, and level beyond, by the sine's series.
RM_FN float smooth_step(float t) {
  const float x = 1.57079633F * (t < -1 ? -1 : t > 1 ? 1 : t);
  const float s = x * x;
  return 1 + x * (1 + s * (-1.0F / 6 +
                           s * (1.0F / 120 + s * (-1.0F / 5040 + s * (1.0F / 362880 + s * (-1.0F / 39916800))))));
}

/// A view's weight for each of its pixels is `cosine_weight` times `redundancy_weight`. Lengths are on the detector,
/// over its distance from the source.
struct ViewWeights {
  float gain;  ///< The view's share of the orbit and the ramp's scale, in the unit of the output.
  float x, x_per_column, x_per_row;
  float y, y_per_row;
  float straight, skewed;  ///< The cosine's numerator is `straight` - x * `skewed`.
  float fan, fan_per_column, fan_per_row, fan_offset;
  float along_arc;  ///< Radians from the first view of a short scan.
};

RM_FN float cosine_weight(ViewWeights view, float column, float row) {
  const float across = view.x + column * view.x_per_column + row * view.x_per_row;
  const float up = view.y + row * view.y_per_row;
  return view.gain * (view.straight - across * view.skewed) / sqrtf(1 + across * across + up * up);
}

RM_FN float fan_angle(ViewWeights view, float column, float row) {
  return arctangent(view.fan + row * view.fan_per_row + column * view.fan_per_column) + view.fan_offset;
}

RM_FN float displaced_weight(ViewWeights view, float overlap, float column, float row) {
  return smooth_step(fan_angle(view, column, row) / overlap);
}

/// Parker (1982): a smooth rise over the views that the end of the arc repeats, and a fall over those repeats.
RM_FN float short_scan_weight(ViewWeights view, float overlap, float column, float row) {
  const float angle = fan_angle(view, column, row);
  const float rise = 2 * (overlap + angle);
  const float fall = 2 * (overlap - angle);
  const float beyond = 3.14159265F + 2 * overlap - view.along_arc;
  const float left = beyond > 0 ? beyond : 0;
  return smooth_step(2 * (view.along_arc < rise ? view.along_arc / rise : left < fall ? left / fall : 1) - 1);
}

/// Continues a row that the object overfills: the row mirrored through its end, fading to zero (Ohnesorge et al.,
/// 2000).
struct Extrapolation {
  int left RM_DEFAULT(0);  ///< Columns added on each side.
  int right RM_DEFAULT(0);
};

/// An added column is `fade` times (twice the column `pivot`, less the column `mirror`).
struct Reflection {
  int pivot, mirror;
  float fade;
};

/// For a column outside the row's own `columns`.
RM_FN Reflection reflection_of(Extrapolation added, int column, int columns) {
  const int reach = column < 0 ? added.left : added.right;
  const int distance = column < 0 ? -column : column - columns + 1;
  const float fade = reach > 1 ? sinf(3.14159265F * float(reach - distance) / float(2 * reach - 2)) : 0;
  // RTK takes its second pixel for the left end, and its values are kept.
  const Reflection reflection = {column < 0 ? 1 : columns - 1, column < 0 ? distance : columns - 1 - distance,
                                 powf(fmaxf(fade, 0.0F), 0.75F)};
  return reflection;
}

/// Views nearer to a voxel than this w add nothing to it.
inline constexpr float least_w = 1e-3F;
/// A GPU's block stages no view that comes nearer than this, where weights would leave float16's range.
inline constexpr float least_staged_w = 0.2F;

#ifndef __OPENCL_VERSION__
/// Makes rays that were measured twice count as much as those measured once.
struct Redundancy {
  enum class Kind : std::uint8_t { none, short_scan, displaced };

  Kind kind = Kind::none;
  /// Short scan: half of what the arc exceeds 180 degrees by. Displaced: the fan angle of the detector's short side,
  /// negated if the long side has the negative angles.
  float overlap = 0;
};

RM_FN float redundancy_weight(const ViewWeights& view, const Redundancy& rule, float column, float row) {
  if (rule.kind == Redundancy::Kind::none) return 1;
  return rule.kind == Redundancy::Kind::displaced ? displaced_weight(view, rule.overlap, column, row)
                                                  : short_scan_weight(view, rule.overlap, column, row);
}

/// `sample` gives the weighted row's own `columns`, and `column` lies from -`left` to `columns` + `right` - 1.
template <class Sample>
RM_FN float extrapolated(Extrapolation added, const Sample& sample, int column, int columns) {
  if (column >= 0 && column < columns) return sample(column);
  const Reflection reflection = reflection_of(added, column, columns);
  return (2 * sample(reflection.pivot) - sample(reflection.mirror)) * reflection.fade;
}
#endif

}  // namespace raymill
