// Each view in the detector's own frame, which is where FDK's weights are stated.
#pragma once

#include <vector>

#include "core/cone_view.hpp"

namespace raymill {

/// RTK's parameters of one view. `up` points along the rotation axis and `normal` towards the source, however the
/// file orders its pixels; the steps carry the signs.
struct DetectorFrame {
  Vector3 across, up, normal;
  Vector3 source;
  double source_distance;    ///< From the source to the origin, along `normal`.
  double detector_distance;  ///< From the source to the detector, likewise.
  double x, x_per_column, x_per_row;
  double y, y_per_row;

  [[nodiscard]] Vector3 pixel(double column, double row) const;

  /// Accounts for an image whose content lies this many pixels beyond where the geometry put it.
  void shift_content(double columns, double rows) {
    x -= columns * x_per_column + rows * x_per_row;
    y -= rows * y_per_row;
  }

  /// Where the source is on its orbit, in radians.
  [[nodiscard]] double angle() const { return std::atan2(source.x, source.z); }

  /// The tangent of a pixel's angle from `normal`, seen from the source and looking down the axis. So on a rolled
  /// detector it changes from row to row.
  [[nodiscard]] double fan_tangent(double column, double row) const;

  /// The angle of `normal` from the ray through the axis, likewise.
  [[nodiscard]] double fan_offset() const {
    return std::atan2(normal.z * source.x - normal.x * source.z, normal.x * source.x + normal.z * source.z);
  }
};

struct Detector {
  /// Throws if a view is degenerate, or its columns do not run along the axis.
  Detector(const ConeGeometry& geometry, Index columns, Index rows);

  [[nodiscard]] double middle_row() const { return double(rows - 1) / 2; }

  /// The column on which the axis falls in the middle row, averaged over the views.
  [[nodiscard]] double axis_column() const;
  void move_axis_to(double column);

  /// With each block of pixels as one.
  [[nodiscard]] Detector binned(Index across, Index down) const;

  /// A pixel's width and height where the rays cross the axis, averaged over the views.
  [[nodiscard]] std::array<double, 2> pixel_at_axis() const;

  Index columns;
  Index rows;
  bool parallel;
  std::vector<DetectorFrame> frames;
};

}  // namespace raymill
