// From a raw sample to a line integral, and what is done where that fails.
#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "raymill/array.hpp"

namespace raymill {

inline constexpr float least_transmission = 1e-6F;
inline constexpr float greatest_attenuation = 13.815511F;  // -ln(least_transmission)

/// Beyond this a line integral is taken for a fault, since sums of such values would overflow.
inline constexpr float largest_sample = 1e30F;

/// How far along its row a bad sample looks for good ones. Gaps between detector modules reach 40 pixels.
inline constexpr int repair_reach = 64;

struct RepairCounts {
  unsigned long long repaired = 0;  // NOLINT(google-runtime-int): the type of CUDA's atomicAdd.
  unsigned long long clipped = 0;   // NOLINT(google-runtime-int)
};

/// One detector row of one view. Without `dark` the samples are already corrected.
template <class Raw>
struct RawRow {
  const Raw* samples;
  const float* dark;
  const float* gain;  ///< 1 / (flat - dark), or NaN for a dead pixel.
  int columns;
  bool take_logarithm;

  /// Infinity where the beam left no signal, and NaN for any other fault.
  [[nodiscard]] RM_HD float line_integral(int column) const {
    auto value = static_cast<float>(samples[column]);
    if (dark != nullptr) value = (value - dark[column]) * gain[column];
    if (!(fabsf(value) < largest_sample)) return NAN;
    if (!take_logarithm) return value;
    return value > 0 ? -logf(value) : INFINITY;
  }
};

RM_FN bool is_good(float line_integral) { return fabsf(line_integral) < largest_sample; }

struct Repair {
  float value;
  bool clipped;
};

/// The stand-in for a sample that is not good: a line between the nearest samples that are.
/// A run with no signal is an opaque object and is clipped instead; a lone one is a failing pixel.
template <class Raw>
RM_HD Repair repair(const RawRow<Raw>& row, int column) {
  const auto at = [&](int i) { return i >= 0 && i < row.columns ? row.line_integral(i) : NAN; };
  if (at(column) == INFINITY && (at(column - 1) == INFINITY || at(column + 1) == INFINITY)) {
    return {greatest_attenuation, true};
  }
  float sum = 0;
  float weight = 0;
  for (int step = -1; step <= 1; step += 2) {
    for (int distance = 1; distance <= repair_reach; ++distance) {
      const float value = at(column + step * distance);
      if (!is_good(value)) continue;
      sum += value / static_cast<float>(distance);
      weight += 1 / static_cast<float>(distance);
      break;
    }
  }
  return {weight > 0 ? sum / weight : 0, false};
}

}  // namespace raymill
