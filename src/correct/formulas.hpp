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

#ifndef __OPENCL_VERSION__
struct RepairCounts {
  unsigned long long repaired = 0;  // NOLINT(google-runtime-int): the type of CUDA's atomicAdd.
  unsigned long long clipped = 0;   // NOLINT(google-runtime-int)
};

// What OpenCL gets from opencl/samples.cl, for one type of sample at a time.
#define RM_RAW_ROW const auto&
RM_FN float sample_at(const auto* samples, int column) { return static_cast<float>(samples[column]); }
#endif

/// The rules that are the same for every pixel.
struct SampleRules {
  float dark_level RM_DEFAULT(0);            ///< Where there is no table of darks.
  float response_level RM_DEFAULT(1);        ///< Flat less dark, where there is no table of that.
  float least_signal RM_DEFAULT(-INFINITY);  ///< A sample less its dark is raised to this.
  bool take_logarithm RM_DEFAULT(true);
  float clip_low RM_DEFAULT(0);  ///< Limits on what the logarithm is taken of.
  float clip_high RM_DEFAULT(largest_sample);
};

/// Where a view lies between two series of flats.
struct FlatBlend {
  int series RM_DEFAULT(0);
  float later_share RM_DEFAULT(0);
};

/// The tables for one detector row of one view. Any may be null.
struct RowFlats {
  const RM_GLOBAL float* dark;
  const RM_GLOBAL float* response;        ///< Flat less dark, or NaN for a dead pixel.
  const RM_GLOBAL float* later_response;  ///< That of the next series of flats.
  float later_share;
};

/// For the row that starts at `offset` in each table.
RM_FN RowFlats flats_of(const RM_GLOBAL float* dark, const RM_GLOBAL float* response, Index series_stride,
                        const RM_GLOBAL FlatBlend* blends, Index view, Index offset) {
  FlatBlend blend = {0, 0};
  if (blends != nullptr) blend = blends[view];
  const RM_GLOBAL float* earlier = response != nullptr ? response + blend.series * series_stride + offset : nullptr;
  const RowFlats flats = {dark != nullptr ? dark + offset : nullptr, earlier,
                          blend.later_share > 0 ? earlier + series_stride : nullptr, blend.later_share};
  return flats;
}

/// One detector row of one view.
#ifndef __OPENCL_VERSION__
template <class Raw>
#endif
struct RawRow {
  const RM_GLOBAL Raw* samples;
  RowFlats flats;
  int columns;
  SampleRules rules;
};

RM_FN float transmission_at(RM_RAW_ROW row, int column) {
  const RowFlats flats = row.flats;
  const float signal =
      sample_at(row.samples, column) - (flats.dark != nullptr ? flats.dark[column] : row.rules.dark_level);
  float full = flats.response != nullptr ? flats.response[column] : row.rules.response_level;
  if (flats.later_response != nullptr) full += flats.later_share * (flats.later_response[column] - full);
  return (signal < row.rules.least_signal ? row.rules.least_signal : signal) / full;
}

/// The line integral, or with `as_transmission` what the logarithm would have been taken of.
/// Infinity where the beam left no signal, and NaN for any other fault.
RM_FN float corrected_at(RM_RAW_ROW row, int column, bool as_transmission) {
  const float value = transmission_at(row, column);
  if (!(fabsf(value) < largest_sample)) return NAN;
  if (!row.rules.take_logarithm) return value;
  const float clipped = fminf(fmaxf(value, row.rules.clip_low), row.rules.clip_high);
  if (clipped <= 0) return INFINITY;
  return as_transmission ? clipped : -logf(clipped);
}

/// NaN beyond the row's ends.
RM_FN float line_integral_at(RM_RAW_ROW row, int column) {
  return column >= 0 && column < row.columns ? corrected_at(row, column, false) : NAN;
}

/// Empty, it changes nothing.
struct Polynomial {
  const RM_GLOBAL float* coefficients;  ///< The constant first.
  int terms;
};

RM_FN float evaluate(Polynomial polynomial, float value) {
  if (polynomial.terms == 0) return value;
  float sum = polynomial.coefficients[polynomial.terms - 1];
  for (int i = polynomial.terms - 2; i >= 0; --i) {
    sum = fminf(fmaxf(sum * value + polynomial.coefficients[i], -largest_sample), largest_sample);
  }
  return sum;
}

RM_FN bool is_good(float line_integral) { return fabsf(line_integral) < largest_sample; }

struct Repair {
  float value;
  bool clipped;
};

RM_FN float stand_in(Repair repaired, bool as_transmission) {
  return as_transmission ? expf(-repaired.value) : repaired.value;
}

/// The stand-in for a sample that is not good: a line between the nearest samples that are.
/// A run with no signal is an opaque object and is clipped instead; one, or two amid bright ones, are failing pixels.
RM_FN Repair repair(RM_RAW_ROW row, int column) {
  constexpr float bright = 6;  // A transmission of 0.25%.
  if (line_integral_at(row, column) == INFINITY) {
    const int first = line_integral_at(row, column - 1) == INFINITY ? column - 1 : column;
    const int last = line_integral_at(row, column + 1) == INFINITY ? column + 1 : column;
    const bool is_failing = first == last || (last == first + 1 && line_integral_at(row, first - 1) < bright &&
                                              line_integral_at(row, last + 1) < bright);
    const Repair opaque = {greatest_attenuation, true};
    if (!is_failing) return opaque;
  }
  float sum = 0;
  float weight = 0;
  for (int step = -1; step <= 1; step += 2) {
    for (int distance = 1; distance <= repair_reach; ++distance) {
      const float value = line_integral_at(row, column + step * distance);
      if (!is_good(value)) continue;
      sum += value / static_cast<float>(distance);
      weight += 1 / static_cast<float>(distance);
      break;
    }
  }
  const Repair between = {weight > 0 ? sum / weight : 0, false};
  return between;
}

}  // namespace raymill
