// A cone beam's axis, detector roll and direction of rotation, from the rays that it measures twice.
#pragma once

#include "center/evidence.hpp"
#include "center/samples.hpp"

namespace raymill::center {

/// What the geometry says, for a circular orbit.
struct Fan {
  std::vector<double> angles;  ///< Of the source, in radians.
  double focal_length = 0;     ///< From the source to the detector, in columns; negative if those run backwards.
  double axis_tangent = 0;     ///< Of the angle from the detector's normal to the ray through the axis.
  double source_row = 0;       ///< Where the orbit's plane meets the axis's image.
  double aspect = 1;           ///< A row's height in columns, with the signs of both.
  double roll = 0;             ///< Radians.
  bool roll_stated = false;
  bool direction_stated = false;

  /// The columns that the axis's image moves with each row.
  [[nodiscard]] double axis_slope(double angle) const;
};

Finding find_cone_axis(const Sampler& sampler, const Fan& fan);

}  // namespace raymill::center
