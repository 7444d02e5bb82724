#include "cone/plan.hpp"

#include <algorithm>
#include <numbers>

#include "cone/fdk_filter.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

/// A linear function of a point, plus a constant.
struct Form {
  Vector3 slope;
  double constant;

  friend Form operator+(const Form& a, const Form& b) { return {a.slope + b.slope, a.constant + b.constant}; }
  friend Form operator*(double s, const Form& a) { return {s * a.slope, s * a.constant}; }

  [[nodiscard]] ViewMatrix::Row on(const Grid& grid) const {
    return {dot(slope, grid.steps[1]), dot(slope, grid.steps[2]), dot(slope, grid.steps[0]),
            dot(slope, grid.origin) + constant};
  }
};

ViewMatrix matrix_of(const DetectorFrame& frame, const Grid& grid) {
  const Form w{-1 / frame.source_distance * frame.normal, 1};
  const auto from_first_pixel = [&](const Vector3& direction, double first) {
    const double source = dot(direction, frame.source);
    return frame.detector_distance / frame.source_distance * Form{direction, -source} + (source - first) * w;
  };
  const Form row = 1 / frame.y_per_row * from_first_pixel(frame.up, frame.y);
  const Form column = 1 / frame.x_per_column * (from_first_pixel(frame.across, frame.x) + -frame.x_per_row * row);
  return {column.on(grid), row.on(grid), w.on(grid)};
}

ViewWeights weights_of(const DetectorFrame& frame, double arc, const Orbit& orbit, bool as_rtk) {
  const double distance = frame.source_distance;
  const double panel = frame.detector_distance;
  const double source_y = dot(frame.up, frame.source);
  // RTK counts the source's height into its distance. That is kept, for its values, only while it is harmless.
  const double height = as_rtk ? source_y : std::min(std::abs(source_y), 0.05 * distance);
  const double radius = std::hypot(distance, dot(frame.across, frame.source), height);
  const double angle = frame.angle();
  const double skew = angle - std::atan2(frame.normal.x, frame.normal.z);
  const double turns = (angle - orbit.first_angle) / (2 * pi) + 1e-12;
  return {.gain = float(arc * panel * radius / (2 * distance * distance * std::abs(frame.x_per_column))),
          .x = float((frame.x - distance * std::tan(skew)) / panel),
          .x_per_column = float(frame.x_per_column / panel),
          .x_per_row = float(frame.x_per_row / panel),
          .y = float((frame.y - source_y) / panel),
          .y_per_row = float(frame.y_per_row / panel),
          .straight = float(std::cos(skew)),
          .skewed = float(std::sin(skew)),
          .fan = float(frame.fan_tangent(0, 0)),
          .fan_per_column = float(frame.fan_tangent(1, 0) - frame.fan_tangent(0, 0)),
          .fan_per_row = float(frame.fan_tangent(0, 1) - frame.fan_tangent(0, 0)),
          .fan_offset = float(frame.fan_offset()),
          .along_arc = float(2 * pi * (turns - std::floor(turns)))};
}

/// A displaced detector's filtered rows are needed on the short side as far out as the long side reaches.
Range kept_columns(const Detector& detector, const Orbit& orbit) {
  const Index columns = detector.columns;
  if (orbit.redundancy.kind != Redundancy::Kind::displaced) return {0, columns};
  const bool short_side_first = (orbit.redundancy.overlap > 0) == (detector.frames.front().x_per_column > 0);
  return short_side_first ? Range{-columns, columns} : Range{0, 2 * columns};
}

}  // namespace

Fdk plan_fdk(const Detector& detector, const Orbit& orbit, const Grid& grid, const ReconJob& job) {
  Fdk fdk{.columns = detector.columns,
          .rows = detector.rows,
          .volume = grid.shape(),
          .precision = job.precision,
          .redundancy = orbit.redundancy,
          .kept = kept_columns(detector, orbit)};
  fdk.weights.reserve(detector.frames.size());
  fdk.matrices.reserve(detector.frames.size());
  for (std::size_t view = 0; view < detector.frames.size(); ++view) {
    const DetectorFrame& frame = detector.frames[view];
    fdk.weights.push_back(weights_of(frame, orbit.arcs[view], orbit, job.cone.as_rtk));
    fdk.matrices.push_back(matrix_of(frame, grid));
    // Every slice of a fan beam is its one row, wherever the grid puts it.
    if (detector.rows == 1) fdk.matrices.back().row = {};
  }
  design_filters(job, fdk);
  return fdk;
}

}  // namespace raymill
