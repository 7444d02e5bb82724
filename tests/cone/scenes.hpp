// Cone-beam plans for testing kernels, in units of one pixel at the axis.
#pragma once

#include <array>

#include "cone/fdk.hpp"
#include "core/cone_view.hpp"

namespace raymill::test {

struct Scene {
  Index columns = 61;
  Index rows = 47;
  Index views = 9;
  Shape volume{33, 21, 37};
  std::array<double, 3> voxel{1, 1, 1};  ///< Along slice, y and x. A negative one flips its axis.
  double distance = 150;                 ///< From the source to the axis.
  double roll = 0;
  double tilt = 0;
  double wobble = 0;       ///< Each view's source and detector stray by up to this many pixels and degrees.
  double axis_offset = 0;  ///< In columns.
  Vector3 middle{};        ///< Of the grid, in the world.
  Vector3 turn{};          ///< Of the grid: an axis as long as the angle in degrees.
  bool parallel = false;
  bool blank = false;  ///< Every voxel is meant to be zero.

  Redundancy redundancy{};
  std::vector<float> column_taps{1};
  Extrapolation extrapolation{};
  Padding padding = Padding::zero;
  int padded = 0;  ///< By default, twice the row or a little more.
  Range beyond{};  ///< Added to each end of the detector's columns to give those kept.
};

/// The views go round a circle in equal steps, with unequal gains. A detector of one row gets a zero `row`.
Fdk plan_of(const Scene& scene);

}  // namespace raymill::test
