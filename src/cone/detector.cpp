#include "cone/detector.hpp"

#include <numbers>

#include "core/fail.hpp"

namespace raymill {
namespace {

/// Parallel rays are those of a source so far away that float64 can just tell.
ConeView with_distant_source(ConeView view, Index columns) {
  const Vector3 normal = normalised(cross(view.column_step, view.row_step));
  const double distance = 1e8 * double(columns) * length(view.column_step);
  view.source = std::copysign(distance, dot(normal, view.source - view.first_pixel)) * normal;
  return view;
}

DetectorFrame frame_of(ConeView view, std::size_t number) {
  Vector3 normal = normalised(cross(view.column_step, view.row_step));
  if (dot(normal, view.source) < 0) normal = -1 * normal;
  if (dot(normal, view.source - view.first_pixel) < 0) {
    // A detector behind the source meets the same rays as its image in front.
    view = {view.source, 2 * view.source - view.first_pixel, -1 * view.column_step, -1 * view.row_step};
  }
  Vector3 across = normalised(view.column_step);
  if (cross(normal, across).y < 0) across = -1 * across;
  const Vector3 up = cross(normal, across);
  const DetectorFrame frame{.across = across,
                            .up = up,
                            .normal = normal,
                            .source = view.source,
                            .source_distance = dot(normal, view.source),
                            .detector_distance = dot(normal, view.source - view.first_pixel),
                            .x = dot(across, view.first_pixel),
                            .x_per_column = dot(across, view.column_step),
                            .x_per_row = dot(across, view.row_step),
                            .y = dot(up, view.first_pixel),
                            .y_per_row = dot(up, view.row_step)};
  if (!(frame.source_distance > 0 && frame.detector_distance > 0 && std::isfinite(frame.detector_distance))) {
    reject("view {} has no usable geometry: its source lies on the axis or the detector, or its pixels have no size",
           number);
  }
  if (up.y < 1 / std::numbers::sqrt2) {
    reject(
        "in view {} the detector's columns are {:.0f} degrees from the rotation axis, and FDK allows 45; a horizontal "
        "axis and laminography are not supported",
        number, std::acos(up.y) * 180 / std::numbers::pi);
  }
  return frame;
}

}  // namespace

Vector3 DetectorFrame::pixel(double column, double row) const {
  return (x + column * x_per_column + row * x_per_row) * across + (y + row * y_per_row) * up +
         (source_distance - detector_distance) * normal;
}

double DetectorFrame::fan_tangent(double column, double row) const {
  const Vector3 level{normal.z, 0, -normal.x};
  const Vector3 from_foot = (x + column * x_per_column + row * x_per_row - dot(across, source)) * across +
                            (y + row * y_per_row - dot(up, source)) * up;
  return dot(level, from_foot) / detector_distance;
}

Detector::Detector(const ConeGeometry& geometry, Index columns, Index rows)
    : columns(columns), rows(rows), parallel(geometry.parallel) {
  frames.reserve(geometry.views.size());
  for (const ConeView& view : geometry.views) {
    frames.push_back(frame_of(parallel ? with_distant_source(view, columns) : view, frames.size()));
  }
}

double Detector::axis_column() const {
  double sum = 0;
  for (const DetectorFrame& frame : frames) {
    // Where the plane through the source and the axis cuts the row.
    const Vector3 side{frame.source.z, 0, -frame.source.x};
    sum -= dot(side, frame.pixel(0, middle_row())) / (frame.x_per_column * dot(side, frame.across));
  }
  return sum / double(frames.size());
}

void Detector::move_axis_to(double column) {
  const double shift = column - axis_column();
  for (DetectorFrame& frame : frames) frame.shift_content(shift, 0);
}

Detector Detector::binned(Index across, Index down) const {
  Detector result = *this;
  result.columns /= across;
  result.rows /= down;
  for (DetectorFrame& frame : result.frames) {
    frame.x += (double(across - 1) * frame.x_per_column + double(down - 1) * frame.x_per_row) / 2;
    frame.y += double(down - 1) * frame.y_per_row / 2;
    frame.x_per_column *= double(across);
    frame.x_per_row *= double(down);
    frame.y_per_row *= double(down);
  }
  return result;
}

std::array<double, 2> Detector::pixel_at_axis() const {
  std::array<double, 2> size{};
  for (const DetectorFrame& frame : frames) {
    const double share = frame.source_distance / frame.detector_distance / double(frames.size());
    size = {size[0] + share * std::abs(frame.x_per_column), size[1] + share * std::abs(frame.y_per_row)};
  }
  return size;
}

}  // namespace raymill
