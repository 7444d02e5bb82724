#include "cone/grid.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace raymill {
namespace {

constexpr Index longest_side = 65535;

struct Span {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();

  void take(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  [[nodiscard]] double distance_from_zero() const { return std::max({low, -high, 0.0}); }
};

}  // namespace

Grid choose_grid(const GridOptions& options, const Detector& detector, const Orbit& orbit, int bin) {
  const auto [pixel_width, pixel_height] = detector.pixel_at_axis();
  const std::array<double, 3> pixel{pixel_width, pixel_height, pixel_width};
  const std::array<double, 3> extent{2 * orbit.radius, std::max(orbit.top - orbit.bottom, pixel_height),
                                     2 * orbit.radius};
  const auto direction = options.direction.value_or(std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1});

  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = options.spacing ? (*options.spacing)[axis]
                           : options.size  ? extent[axis] / double((*options.size)[axis])
                                           : pixel[axis] * bin;
    const double covering = std::clamp(std::ceil(extent[axis] / spacing - 0.01), 1.0, 1e15);
    grid.size[axis] = options.size ? (*options.size)[axis] : Index(covering);
    grid.steps[axis] = spacing * Vector3{direction[axis], direction[3 + axis], direction[6 + axis]};
  }
  if (options.origin) {
    grid.origin = {(*options.origin)[0], (*options.origin)[1], (*options.origin)[2]};
  } else {
    const Vector3 middle{0, options.size && options.spacing ? 0 : (orbit.top + orbit.bottom) / 2, 0};
    grid.origin =
        middle - grid.voxel(double(grid.size[0] - 1) / 2, double(grid.size[1] - 1) / 2, double(grid.size[2] - 1) / 2);
  }
  return grid;
}

void check_grid(const Grid& grid, const Orbit& orbit) {
  if (std::ranges::max(grid.size) > longest_side) {
    reject("a grid of {},{},{} voxels is past the limit of {} a side", grid.size[0], grid.size[1], grid.size[2],
           longest_side);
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

std::array<Index, 2> pixels_per_voxel(const Grid& grid, const Detector& detector) {
  std::array<Vector3, 3> steps = grid.steps;
  std::ranges::sort(steps, {}, [](const Vector3& step) { return std::abs(normalised(step).y); });
  const auto whole_pixels = [](double ratio, Index most) {
    return ratio > 2.001 ? std::clamp<Index>(Index(std::min(ratio + 0.001, 1e9)), 1, std::max<Index>(most, 1)) : 1;
  };
  // A few voxels that are far coarser than the detector still leave it enough pixels to filter and interpolate.
  const auto [pixel_width, pixel_height] = detector.pixel_at_axis();
  return {whole_pixels(std::min(length(steps[0]), length(steps[1])) / pixel_width, detector.columns / 16),
          whole_pixels(length(steps[2]) / pixel_height, detector.rows / 4)};
}

}  // namespace raymill
