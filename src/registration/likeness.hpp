// How well two frames agree under a given shift.
#pragma once

#include <array>
#include <cmath>

#include "registration/calibration.hpp"

namespace raymill::reg {

/// A shift in whole pixels.
struct Move {
  Move(const FrameShift& from, const FrameShift& to)
      : down(int(std::lround(to.dy - from.dy))), right(int(std::lround(to.dx - from.dx))) {}

  int down;
  int right;
};

/// The correlation coefficient where neither is NaN.
inline double likeness(ImageView first, ImageView second, Move move) {
  double count = 0;
  std::array<double, 5> sums{};
  for (Index y = std::max(-move.down, 0); y < first.rows - std::max(move.down, 0); ++y) {
    for (Index x = std::max(-move.right, 0); x < first.columns - std::max(move.right, 0); ++x) {
      const double a = first(y, x);
      const double b = second(y + move.down, x + move.right);
      if (std::isnan(a + b)) continue;
      ++count;
      sums = {sums[0] + a, sums[1] + b, sums[2] + a * a, sums[3] + b * b, sums[4] + a * b};
    }
  }
  const auto [a, b, aa, bb, ab] = sums;
  const double powers = (count * aa - a * a) * (count * bb - b * b);
  return powers > 0 ? (count * ab - a * b) / std::sqrt(powers) : 0;
}

/// What two such images of noise hardly ever reach.
inline double likeness_by_chance(ImageView image) { return 4 / std::sqrt(double(image.values.size())); }

}  // namespace raymill::reg
