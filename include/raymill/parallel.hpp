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

  // No option sets these, which are PyHST's ways.
  bool axis_in_middle = true;  ///< Off, the axis lies at row and column `center` of the slice.
  /// In place of an unset `region`. It may reach beyond the slice, and `axis_in_middle` centres it on the axis.
  std::optional<Region> voxels;
  /// In place of an unset `blend`: the halves count equally but in this many columns at each end of what they share.
  std::optional<double> edge_blend;
};

}  // namespace raymill
