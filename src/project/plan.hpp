// Everything about a projector that does not depend on the device.
#pragma once

#include <memory>
#include <vector>

#include "core/cone_view.hpp"
#include "project/sweep.hpp"
#include "raymill/choices.hpp"

namespace raymill::project {

struct Setup {
  ConeGeometry geometry;
  Grid grid;
  Index rows = 0;
  Index columns = 0;
  Precision precision = Precision::standard;
  bool level = false;  ///< See `Kind::level`. Voxels are then as wide as pixels.
};

/// Views whose rays follow the same axis of the grid.
struct Group {
  std::array<int, 3> axes;  ///< Of the volume: that of the planes, across, and up.
  Range views;              ///< In `Plan::views`.
};

struct Plan {
  /// Throws if the grid reaches the source, or a fan is so wide that some of its rays run along any planes.
  explicit Plan(const Setup& setup);

  /// Each gives at least one, and may give a few more than are needed.
  [[nodiscard]] Range slices_seen_by(const Range& rows) const;
  [[nodiscard]] Range rows_that_see(const Range& slices) const;

  Shape volume;
  Shape projections;
  Precision precision;
  Kind kind = Kind::general;
  float pixel;

  /// The kernels' columns are the detector's rows, and the reverse, so that a thin detector still fills their lanes.
  bool transposed = false;

  std::vector<Group> groups;
  /// Group by group. A level plan keeps like directions together, and any other the views' own order.
  std::shared_ptr<const std::vector<ViewRays>> views;
};

}  // namespace raymill::project
