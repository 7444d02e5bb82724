// What is done to a frame's pixels outside the spectrum.
#pragma once

#include "registration/formulas.hpp"

namespace raymill::reg {

/// False of NaN too. Larger values would overflow in the spectrum.
RM_FN bool is_usable(float value) { return fabsf(value) < 1e30F; }

RM_FN int within(int index, int length) { return index < 0 ? 0 : index < length ? index : length - 1; }

/// The median of the usable values `at(y, x)` in the 3 x 3 around a pixel, failing that in the 5 x 5, or else zero.
template <class At>
RM_HD float median_around(int y, int x, int rows, int columns, const At& at) {
  float sorted[25];
  int count = 0;
  for (int reach = 1; reach <= 2 && count == 0; ++reach) {
    for (int row = within(y - reach, rows); row <= within(y + reach, rows); ++row) {
      for (int column = within(x - reach, columns); column <= within(x + reach, columns); ++column) {
        const float value = at(row, column);
        if (!is_usable(value)) continue;
        int place = count++;
        for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
        sorted[place] = value;
      }
    }
  }
  return count == 0 ? 0 : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

RM_FN float gradient_magnitude(float above, float below, float left, float right) {
  return sqrtf((below - above) * (below - above) + (right - left) * (right - left));
}

/// A filter along one axis: out(i) is the sum of weights[t] in(i + first + t), with the edge values continued.
struct Taps {
  const float* weights = nullptr;
  int count = 0;
  int first = 0;
};

/// Lagrange interpolation that takes a shift back. Lanczos's would misplace smooth features by up to 0.02 px.
struct ShiftTaps {
  static constexpr int count = 8;
  float weights[count]{};
  int first = 0;

  [[nodiscard]] RM_HD Taps taps() const { return {weights, count, first}; }
};

/// A flagged frame, whose shift is NaN, stays where it is.
inline ShiftTaps shift_taps(float shift) {
  if (std::isnan(shift)) shift = 0;
  ShiftTaps result{.first = int(std::floor(shift)) + 1 - ShiftTaps::count / 2};
  for (int t = 0; t < ShiftTaps::count; ++t) {
    double weight = 1;
    for (int other = 0; other < ShiftTaps::count; ++other) {
      if (other != t) weight *= (double(shift) - result.first - other) / (t - other);
    }
    result.weights[t] = float(weight);
  }
  return result;
}

struct FrameTaps {
  ShiftTaps y;
  ShiftTaps x;
};

}  // namespace raymill::reg
