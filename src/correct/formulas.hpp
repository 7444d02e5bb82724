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

/// The rules that are the same for every pixel.
struct SampleRules {
  float dark_level = 0;            ///< Where there is no table of darks.
  float response_level = 1;        ///< Flat less dark, where there is no table of that.
  float least_signal = -INFINITY;  ///< A sample less its dark is raised to this.
  bool take_logarithm = true;
  float clip_low = 0;  ///< Limits on what the logarithm is taken of.
  float clip_high = largest_sample;
};

/// One detector row of one view. Any table may be null.
template <class Raw>
struct RawRow {
  const Raw* samples;
  const float* dark;
  const float* response;        ///< Flat less dark, or NaN for a dead pixel.
  const float* later_response;  ///< That of the next series of flats.
  float later_share;
  int columns;
  SampleRules rules;

  [[nodiscard]] RM_HD float transmission(int column) const {
    const float signal = static_cast<float>(samples[column]) - (dark != nullptr ? dark[column] : rules.dark_level);
    float full = response != nullptr ? response[column] : rules.response_level;
    if (later_response != nullptr) full += later_share * (later_response[column] - full);
    return (signal < rules.least_signal ? rules.least_signal : signal) / full;
  }

  /// Infinity where the beam left no signal, and NaN for any other fault.
  [[nodiscard]] RM_HD float line_integral(int column) const { return corrected(column, false); }

  /// The same, or with `as_transmission` what the logarithm would have been taken of.
  [[nodiscard]] RM_HD float corrected(int column, bool as_transmission) const {
    const float value = transmission(column);
    if (!(fabsf(value) < largest_sample)) return NAN;
    if (!rules.take_logarithm) return value;
    const float clipped = fminf(fmaxf(value, rules.clip_low), rules.clip_high);
    if (clipped <= 0) return INFINITY;
    return as_transmission ? clipped : -logf(clipped);
  }
};

/// Empty, it changes nothing.
struct Polynomial {
  const float* coefficients;  ///< The constant first.
  int terms;

  RM_HD float operator()(float value) const {
    if (terms == 0) return value;
    float sum = coefficients[terms - 1];
    for (int i = terms - 2; i >= 0; --i) {
      sum = fminf(fmaxf(sum * value + coefficients[i], -largest_sample), largest_sample);
    }
    return sum;
  }
};

RM_FN bool is_good(float line_integral) { return fabsf(line_integral) < largest_sample; }

struct Repair {
  float value;
  bool clipped;

  [[nodiscard]] RM_HD float corrected(bool as_transmission) const { return as_transmission ? expf(-value) : value; }
};

/// The stand-in for a sample that is not good: a line between the nearest samples that are.
/// A run with no signal is an opaque object and is clipped instead; one, or two amid bright ones, are failing pixels.
template <class Raw>
RM_HD Repair repair(const RawRow<Raw>& row, int column) {
  constexpr float bright = 6;  // A transmission of 0.25%.
  const auto at = [&](int i) { return i >= 0 && i < row.columns ? row.line_integral(i) : NAN; };
  if (at(column) == INFINITY) {
    const int first = at(column - 1) == INFINITY ? column - 1 : column;
    const int last = at(column + 1) == INFINITY ? column + 1 : column;
    const bool is_failing = first == last || (last == first + 1 && at(first - 1) < bright && at(last + 1) < bright);
    if (!is_failing) return {greatest_attenuation, true};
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
