#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace raymill {

enum { row_shift_taps = 8 };  // NOLINT(performance-enum-size): how C names an array's length.

/// Column c of a row is made from `taps` times the columns from c + `first` on.
struct RowShift {
  int first;
  float taps[row_shift_taps];  // NOLINT(modernize-avoid-c-arrays): shared with OpenCL C.
};

struct ViewShift {
  int rows;  ///< Row r is made from row r + `rows` and, by `fraction`, the next.
  float fraction;
  float axis;
};

/// Rises from 0 to 2 across the axis, so that a ray and its opposite add up to 2.
struct Blend {
  float per_column RM_DEFAULT(0);  ///< 1 / its half-width, negated if the long side comes first; 0 for none.
  float level RM_DEFAULT(0);       ///< It stays at 1 for this many columns on each side of the axis first.
};

RM_FN float blend_at(Blend blend, float from_axis) {
  const float beyond = from_axis - fminf(fmaxf(from_axis, -blend.level), blend.level);
  const float t = fminf(fmaxf(beyond * blend.per_column, -1.0F), 1.0F);
  return 1 + t * (1.5F - 0.5F * t * t);
}

/// Beyond `count` rows or columns, the edges repeat.
RM_FN int within_edges(int index, int count) { return index < 0 ? 0 : index < count ? index : count - 1; }

/// The two rows that one is made from.
struct RowPair {
  const RM_GLOBAL float* upper;
  const RM_GLOBAL float* lower;
  int columns;
};

RM_FN float lifted_at(RowPair pair, float fraction, int column) {
  const float upper = pair.upper[column];
  return fraction == 0 ? upper : fmaf(fraction, pair.lower[column] - upper, upper);
}

/// `tilt` is null where the axis is upright.
RM_FN float aligned_at(RowPair pair, ViewShift shift, const RM_GLOBAL RowShift* tilt, Blend blend, int column) {
  float value = tilt == nullptr ? lifted_at(pair, shift.fraction, column) : 0;
  for (int tap = 0; tilt != nullptr && tap < row_shift_taps; ++tap) {
    value += tilt->taps[tap] * lifted_at(pair, shift.fraction, within_edges(column + tilt->first + tap, pair.columns));
  }
  return value * blend_at(blend, float(column) - shift.axis);
}

}  // namespace raymill
