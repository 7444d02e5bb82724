// What FDK does to a detector row before the ramp filter.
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

/// A view's weight for each of its pixels is `cosine` times `redundancy`. Lengths are on the detector, over its
/// distance from the source.
struct ViewWeights {
  float gain;  ///< The view's share of the orbit and the ramp's scale, in the unit of the output.
  float x, x_per_column, x_per_row;
  float y, y_per_row;
  float straight, skewed;  ///< The cosine's numerator is `straight` - x * `skewed`.
  float fan, fan_per_column, fan_per_row, fan_offset;
  float along_arc;  ///< Radians from the first view of a short scan.

  [[nodiscard]] RM_HD float cosine(float column, float row) const {
    const float across = x + column * x_per_column + row * x_per_row;
    const float up = y + row * y_per_row;
    return gain * (straight - across * skewed) / sqrtf(1 + across * across + up * up);
  }

  [[nodiscard]] RM_HD float fan_angle(float column, float row) const {
    return arctangent(fan + row * fan_per_row + column * fan_per_column) + fan_offset;
  }

  [[nodiscard]] RM_HD float displaced(float overlap, float column, float row) const {
    return smooth_step(fan_angle(column, row) / overlap);
  }

  /// Parker (1982): a smooth rise over the views that the end of the arc repeats, and a fall over those repeats.
  [[nodiscard]] RM_HD float short_scan(float overlap, float column, float row) const {
    const float angle = fan_angle(column, row);
    const float rise = 2 * (overlap + angle);
    const float fall = 2 * (overlap - angle);
    const float beyond = 3.14159265F + 2 * overlap - along_arc;
    const float left = beyond > 0 ? beyond : 0;
    return smooth_step(2 * (along_arc < rise ? along_arc / rise : left < fall ? left / fall : 1) - 1);
  }

  [[nodiscard]] RM_HD float redundancy(const Redundancy& rule, float column, float row) const {
    if (rule.kind == Redundancy::Kind::none) return 1;
    return rule.kind == Redundancy::Kind::displaced ? displaced(rule.overlap, column, row)
                                                    : short_scan(rule.overlap, column, row);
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

}  // namespace raymill
