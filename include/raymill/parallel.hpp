// The options of a parallel-beam reconstruction. Pixels are those of the detector, before binning.
#pragma once

#include <optional>

#include "raymill/array.hpp"
#include "raymill/cone.hpp"

namespace raymill {

/// Columns and rows of the whole slice.
struct Region {
  Range x;
  Range y;
};

struct ParallelOptions {
  /// Columns that the axis moves with each row, where it is tilted. The centre is then that of the middle row.
  std::optional<double> center_slope;

  /// A whole turn with the axis near one edge, which nearly doubles the field of view and the slice.
  Choice half_acquisition = Choice::automatic;
  std::optional<double> blend;  ///< Columns over which its two halves are joined. Unset: all that they share.

  std::optional<Region> region;

  /// No option sets it. Off, the axis lies at row and column `center` of the slice, as PyHST puts it.
  bool axis_in_middle = true;
};

}  // namespace raymill
