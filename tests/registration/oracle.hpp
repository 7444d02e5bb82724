// The recipes in plain float64, over whole spectra, and frames to try them on.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "raymill/array.hpp"
#include "raymill/shift.hpp"

namespace raymill::test {

using Shift = std::array<double, 2>;  ///< dy, dx.

struct Frame {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values = std::vector<double>(rows * columns);
};

/// The frames' sides must be 64 or more, and the shift under 8 pixels.
Shift oracle_shift(const Frame& base, const Frame& frame, const MatchOptions& match);

/// Gaussian blobs of all sizes, in whole counts around `dose`. The scene depends on `scene` alone, and the noise on
/// `noise`, of which 0 is none.
Frame blobs(Index rows, Index columns, const Shift& shift, double dose, unsigned noise, unsigned scene = 1);

}  // namespace raymill::test
