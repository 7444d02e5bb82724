// What the stripe methods do with profiles, which have one value for each detector column.
#pragma once

#include <algorithm>
#include <cmath>

#include "correct/samples.hpp"
#include "raymill/steps.hpp"

namespace raymill {

/// Any index, folded into 0 to `count` - 1 by mirrors that lie half a step outside the ends.
RM_FN int mirrored(int index, int count) {
  if (index >= 0 && index < count) return index;
  const int folded = (index < 0 ? -1 - index : index) % (2 * count);
  return folded < count ? folded : 2 * count - 1 - folded;
}

/// The views whose mean a sample is held against, to find columns that vary too little or too much.
inline constexpr int roughness_views = 10;

RM_FN float roughness_at(const float* line, int length, int view) {
  float sum = 0;
  for (int i = 0; i < roughness_views; ++i) sum += line[view] - line[mirrored(view + i - roughness_views / 2, length)];
  return fabsf(sum);
}

/// By Hoare's selection.
RM_FN float median_around(const float* profile, int columns, int column, int window) {
  float values[widest_stripe_window];
  const int middle = window / 2;
  values[middle] = profile[column];
  for (int i = 1; i <= middle; ++i) {
    values[middle - i] = profile[mirrored(column - i, columns)];
    values[middle + i] = profile[mirrored(column + i, columns)];
  }
  for (int low = 0, high = window - 1; low < high;) {
    const float pivot = values[middle];
    int left = low;
    int right = high;
    while (left <= right) {
      while (values[left] < pivot) ++left;
      while (pivot < values[right]) --right;
      if (left > right) break;
      const float moved = values[left];
      values[left++] = values[right];
      values[right--] = moved;
    }
    if (right < middle) low = left;
    if (middle < left) high = right;
  }
  return values[middle];
}

/// Always positive, and small enough to scale any sample by.
RM_FN float ratio_of(float value, float background) {
  return value >= 0 && background > 0 ? fminf(fmaxf(value / background, 1e-6F), 1e6F) : 1;
}

/// Which columns of a profile Vo's detector takes for stripes.
struct StripeLimits {
  float low = -INFINITY;
  float high = INFINITY;

  /// The neighbours of a stripe count as part of it.
  [[nodiscard]] RM_HD bool flags(const float* profile, int columns, int column) const {
    bool found = false;
    for (int step = -1; step <= 1; ++step) {
      const float value = profile[mirrored(column + step, columns)];
      found |= value <= low || value > high;
    }
    return found;
  }
};

/// Fits a line to the middle half of the sorted profile. Its rise over the whole length is the noise.
RM_FN StripeLimits stripe_limits(const float* sorted, int columns, float snr) {
  const int first = columns / 4 + 1;
  const int count = columns - columns / 4 - first;
  if (count < 3) return {};
  const double middle = first + (count - 1) / 2.0;
  double sum = 0;
  double moment = 0;
  for (int i = first; i < first + count; ++i) {
    sum += sorted[i];
    moment += (i - middle) * sorted[i];
  }
  const double slope = 12 * moment / (count * (double(count) * count - 1));
  const double bottom = sum / count - slope * middle;
  const double top = bottom + slope * (columns - 1);
  const double margin = snr * fmax(top - bottom, 1e-6);
  StripeLimits limits;
  if (bottom - sorted[0] >= margin) limits.low = float(bottom - margin / 2);
  if (sorted[columns - 1] - top >= margin) limits.high = float(top + margin / 2);
  return limits;
}

/// One level of a wavelet transform's low-pass half, with mirrored ends.
struct LowPass {
  const float* filter;
  int taps;

  [[nodiscard]] RM_HD int halved(int length) const { return (length + taps - 1) / 2; }

  [[nodiscard]] RM_HD float analyse(const float* fine, int length, int index) const {
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += filter[tap] * fine[mirrored(2 * index + 1 - tap, length)];
    return sum;
  }

  [[nodiscard]] RM_HD float synthesise(const float* coarse, int index) const {
    float sum = 0;
    for (int tap = 1 - index % 2; tap < taps; tap += 2) sum += filter[tap] * coarse[(index + tap - 1) / 2];
    return sum;
  }
};

}  // namespace raymill
