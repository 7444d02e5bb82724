#include "cone/grid.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace raymill {
namespace {

struct Span {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();

  void take(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  [[nodiscard]] double distance_from_zero() const { return std::max({low, -high, 0.0}); }
};

void center_on(double y, Grid& grid) {
  const auto middle = [&](int axis) { return double(grid.size[axis] - 1) / 2; };
  grid.origin = grid.origin + Vector3{0, y, 0} - grid.voxel(middle(0), middle(1), middle(2));
}

}  // namespace

Grid choose_grid(const GridOptions& options, const Detector& detector, const Orbit& orbit, int bin) {
  const auto [pixel_width, pixel_height] = detector.pixel_at_axis();
  const auto direction = options.direction.value_or(std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3 along{direction[axis], direction[3 + axis], direction[6 + axis]};
    const double level = std::hypot(along.x, along.z);
    const double extent =
        2 * orbit.radius * level + std::max(orbit.top - orbit.bottom, pixel_height) * std::abs(along.y);
    const double spacing = options.spacing ? (*options.spacing)[axis]
                           : options.size  ? extent / double((*options.size)[axis])
                                           : (std::abs(along.y) > level ? pixel_height : pixel_width) * bin;
    grid.size[axis] =
        options.size ? (*options.size)[axis] : Index(std::clamp(std::ceil(extent / spacing - 0.01), 1.0, 1e15));
    grid.steps[axis] = spacing * along;
  }
  if (options.origin) {
    grid.origin = {(*options.origin)[0], (*options.origin)[1], (*options.origin)[2]};
  } else {
    center_on(options.size && options.spacing ? 0 : (orbit.top + orbit.bottom) / 2, grid);
  }
  return grid;
}

Grid between_rows(Grid grid, const GridOptions& options, const Detector& binned, const Orbit& orbit) {
  const bool placed = options.origin || !options.like.empty() || (options.size && options.spacing);
  if (placed || std::abs(normalised(grid.steps[1]).y) < 1 - 1e-9) return grid;
  const double span = std::max(orbit.top - orbit.bottom - binned.pixel_at_axis()[1], 0.0);
  const auto fitting = Index(span / length(grid.steps[1]) + 1.01);
  if (options.size && binned.rows > 1 && fitting < grid.size[1]) {
    grid.steps[1] = std::max(span, 1e-3 * length(grid.steps[1])) / double(grid.size[1] - 1) * normalised(grid.steps[1]);
  } else {
    grid.size[1] = std::min(grid.size[1], fitting);
  }
  center_on((orbit.top + orbit.bottom) / 2, grid);
  return grid;
}

void check_grid(const Grid& grid, const Orbit& orbit) {
  if (std::ranges::max(grid.size) > limits::grid_side) {
    reject("a grid of {},{},{} voxels is past the limit of {} a side", grid.size[0], grid.size[1], grid.size[2],
           limits::grid_side);
  }
  const auto& [i, j, k] = grid.steps;
  if (!(std::abs(dot(i, cross(j, k))) > 1e-3 * length(i) * length(j) * length(k))) {
    reject("the grid's three axes lie in one plane; check --direction and --spacing");
  }
  Span x;
  Span y;
  Span z;
  for (int corner = 0; corner < 8; ++corner) {
    const auto edge = [&](int axis) { return double((corner >> axis & 1) * grid.size[axis]) - 0.5; };
    const Vector3 point = grid.voxel(edge(0), edge(1), edge(2));
    x.take(point.x);
    y.take(point.y);
    z.take(point.z);
  }
  if (std::hypot(x.distance_from_zero(), z.distance_from_zero()) >= orbit.radius || y.low >= orbit.top ||
      y.high <= orbit.bottom) {
    reject(
        "the grid lies outside the beam: it spans x {:.4g} to {:.4g}, y {:.4g} to {:.4g} and z {:.4g} to {:.4g} mm, "
        "and "
        "the field of view has radius {:.4g} and y {:.4g} to {:.4g}",
        x.low, x.high, y.low, y.high, z.low, z.high, orbit.radius, orbit.bottom, orbit.top);
  }
}

std::array<Index, 2> pixels_per_voxel(const Grid& grid, const Detector& detector, const Orbit& orbit) {
  std::array<Vector3, 3> steps = grid.steps;
  std::ranges::sort(steps, {}, [](const Vector3& step) { return std::abs(normalised(step).y); });
  const auto whole_pixels = [](double ratio, Index most) {
    return ratio > 2.001 ? std::clamp<Index>(Index(std::min(ratio + 0.001, 1e9)), 1, std::max<Index>(most, 1)) : 1;
  };
  // A few voxels that are far coarser than the detector still leave it enough pixels to filter and interpolate,
  // on the short side of a displaced one too.
  const auto [pixel_width, pixel_height] = detector.pixel_at_axis();
  return {whole_pixels(std::min(length(steps[0]), length(steps[1])) / pixel_width, std::lround(orbit.short_side) / 8),
          whole_pixels(length(steps[2]) / pixel_height, detector.rows / 4)};
}

}  // namespace raymill
