// Finds the pixels, clusters and lines of a detector that are hot or dead.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "registration/survey.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {

/// The gain of a pixel that is replaced from its neighbours.
inline constexpr float to_repair = std::numeric_limits<float>::quiet_NaN();

/// Reorders the values.
inline float median_of(std::span<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The same value for the 16 of a ring or a stretch, without branches: the highest that at most half lie below.
inline float median_of(std::array<float, 16>& values) {
  std::array<int, 16> below{};
  for (const float other : values) {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < values.size(); ++i) below[i] += int(other < values[i]);
  }
  float median = -INFINITY;
  for (std::size_t i = 0; i < values.size(); ++i) median = greater(median, below[i] <= 8 ? values[i] : -INFINITY);
  return median;
}

/// Marks for repair what stands out with a hard edge, in the same place in nearly all frames. Gaps that are too wide
/// to repair are masked. Says whether it found any.
bool find_bad_pixels(const Survey& frames, Calibration& calibration);

}  // namespace raymill::reg
