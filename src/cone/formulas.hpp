// What FDK does to a detector row before the ramp filter, and where the result counts.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace raymill {

/// Makes rays that were measured twice count as much as those measured once.
struct Redundancy {
  enum class Kind : std::uint8_t { none, short_scan, displaced };

  Kind kind = Kind::none;
  /// Short scan: half of what the arc exceeds 180 degrees by. Displaced: the fan angle of the detector's short side,
  /// negated if the long side has the negative angles.
  float overlap = 0;
};

/// A view's weight for each of its pixels is `cosine` times `redundancy`. Lengths are on the detector, over its
/// distance from the source.
struct ViewWeights {
  float gain;  ///< The view's share of the orbit and the ramp's scale, in the unit of the output.
  float x, x_per_column, x_per_row;
  float y, y_per_row;
  float straight, skewed;  ///< The cosine's numerator is `straight` - x * `skewed`.
  float fan, fan_per_column, fan_offset;
  float along_arc;  ///< Radians from the first view of a short scan.

  [[nodiscard]] RM_HD float cosine(float column, float row) const {
    const float across = x + column * x_per_column + row * x_per_row;
    const float up = y + row * y_per_row;
    return gain * (straight - across * skewed) / sqrtf(1 + across * across + up * up);
  }

  [[nodiscard]] RM_HD float redundancy(const Redundancy& rule, float column) const {
    constexpr float pi = 3.14159265F;
    if (rule.kind == Redundancy::Kind::none) return 1;
    const float angle = atanf(fan + column * fan_per_column) + fan_offset;
    if (rule.kind == Redundancy::Kind::displaced) return 1 + sinf(pi / 2 * fminf(fmaxf(angle / rule.overlap, -1), 1));

    // Parker (1982): a smooth rise over the views that the end of the arc repeats, and a fall over those repeats.
    const float rise = 2 * (rule.overlap + angle);
    const float fall = 2 * (rule.overlap - angle);
    const float left = fmaxf(pi + 2 * rule.overlap - along_arc, 0);
    const float share = along_arc < rise ? along_arc / rise : left < fall ? left / fall : 1;
    return 1 - cosf(pi * share);
  }
};

/// Continues a row that the object overfills: the row mirrored through its end, fading to zero (Ohnesorge et al.,
/// 2000).
struct Extrapolation {
  int left = 0;  ///< Columns added on each side.
  int right = 0;

  /// `sample` gives the weighted row's own `columns`, and `column` lies from -`left` to `columns` + `right` - 1.
  template <class Sample>
  [[nodiscard]] RM_HD float value(const Sample& sample, int column, int columns) const {
    if (column >= 0 && column < columns) return sample(column);
    const int reach = column < 0 ? left : right;
    const int distance = column < 0 ? -column : column - columns + 1;
    const float fade = reach > 1 ? sinf(3.14159265F * float(reach - distance) / float(2 * reach - 2)) : 0;
    // RTK takes its second pixel for the left end, and its values are kept.
    const float mirrored =
        column < 0 ? 2 * sample(1) - sample(distance) : 2 * sample(columns - 1) - sample(columns - 1 - distance);
    return mirrored * powf(fmaxf(fade, 0), 0.75F);
  }
};

/// The voxels that every view sees: a cylinder round the axis, with a cone at each end.
struct FieldOfView {
  float radius;
  float top, top_slope;  ///< The greatest y on the axis, and how it falls with distance from there.
  float bottom, bottom_slope;

  [[nodiscard]] RM_HD bool contains(float x, float y, float z) const {
    const float r = sqrtf(x * x + z * z);
    return r <= radius && y <= top - top_slope * r && y >= bottom + bottom_slope * r;
  }
};

}  // namespace raymill
