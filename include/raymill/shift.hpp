// How a frame is matched with a base image, and what comes of it.
#pragma once

#include <cstdint>
#include <optional>

namespace raymill {

/// `plain` is phase correlation under a Hann window, with a parabola through the 3 x 3 samples at the peak.
enum class Recipe : std::uint8_t { precise, fast, plain };
enum class FrameKernel : std::uint8_t { none, gaussian, gradient, gradient_magnitude };
enum class ShiftFlag : std::int32_t { good, blank, no_match, too_far };

/// How far the content moved: frame(y, x) = base(y - dy, x - dx). Both are NaN unless the flag is `good`.
struct FrameShift {
  float dy = 0;
  float dx = 0;
  float confidence = 0;  ///< The correlation's peak over its RMS.
  ShiftFlag flag = ShiftFlag::good;
};

struct MatchOptions {
  Recipe recipe = Recipe::precise;
  FrameKernel kernel = FrameKernel::none;
  double sigma = 1;                 ///< Of the kernel's Gaussian, in pixels.
  std::optional<double> max_shift;  ///< Pixels along each axis. Unset: half the frame.
  double min_confidence = 8;
  bool repair = true;  ///< Find hot and dead pixels.
};

}  // namespace raymill
