#include "cone/scenes.hpp"

#include <numbers>
#include <random>

#include "filter/response.hpp"

namespace raymill::test {
namespace {

using std::numbers::pi;
constexpr double magnification = 1.5;

Grid grid_of(const Scene& scene) {
  const auto step = [&](const Vector3& plain) {
    const double degrees = length(scene.turn);
    return degrees == 0 ? plain : turned(plain, normalised(scene.turn), degrees * pi / 180);
  };
  const auto [slices, ys, xs] = scene.volume;
  Grid grid{.size = {xs, slices, ys},
            .steps = {step({scene.voxel[2], 0, 0}), step({0, scene.voxel[0], 0}), step({0, 0, scene.voxel[1]})}};
  grid.origin = scene.middle - grid.voxel(double(xs - 1) / 2, double(slices - 1) / 2, double(ys - 1) / 2);
  return grid;
}

ConeView view_of(const Scene& scene, Index view, std::mt19937& random) {
  const auto stray = [&] { return scene.wobble * (double(random()) * 0x1p-31 - 1); };
  const Circle circle{.source_distance = scene.distance + stray(),
                      .detector_distance = magnification * scene.distance,
                      .column_pitch = magnification,
                      .row_pitch = magnification,
                      .center = double(scene.columns - 1) / 2 + 0.3 + scene.axis_offset + stray(),
                      .center_row = double(scene.rows - 1) / 2 - 0.2 + stray(),
                      .roll = scene.roll + stray(),
                      .tilt = scene.tilt + stray()};
  ConeView placed = views_of(circle, std::array{360 * double(view) / double(scene.views)}).front();
  placed.source = placed.source + Vector3{stray(), stray(), stray()};
  return placed;
}

ViewMatrix matrix_of(const Scene& scene, const ConeView& view, const Grid& grid) {
  const auto row = [&](const Vector3& gradient, const Vector3& zero) -> ViewMatrix::Row {
    return {dot(gradient, grid.steps[1]), dot(gradient, grid.steps[2]), dot(gradient, grid.steps[0]),
            dot(gradient, grid.origin - zero)};
  };
  if (scene.parallel) {
    return {row(normalised(view.column_step), 1 / magnification * view.first_pixel),
            row(normalised(view.row_step), 1 / magnification * view.first_pixel),
            {0, 0, 0, 1}};
  }
  const Vector3 to_panel = view.first_pixel - view.source;
  const Vector3 normal = cross(view.column_step, view.row_step);
  const double scale = -1 / dot(normal, view.source);
  return {row(scale * cross(view.row_step, to_panel), view.source),
          scene.rows == 1 ? ViewMatrix::Row{} : row(scale * cross(to_panel, view.column_step), view.source),
          row(scale * normal, view.source)};
}

/// Every field counts, though they need not agree with the geometry.
ViewWeights weights_of(const Scene& scene, Index view) {
  const auto pitch = float(1 / scene.distance);
  const float left = -pitch * float(scene.columns) / 2;
  const float wave = std::sin(float(view));
  return {.gain = (1 + wave / 2) / float(scene.views),
          .x = left,
          .x_per_column = pitch,
          .x_per_row = pitch / 10,
          .y = -pitch * float(scene.rows) / 2,
          .y_per_row = pitch,
          .straight = 0.98F,
          .skewed = wave / 5,
          .fan = left,
          .fan_per_column = pitch,
          .fan_per_row = wave / 2000,
          .fan_offset = wave / 100,
          .along_arc = (float(pi) + 2 * scene.redundancy.overlap) * (float(view) + 0.5F) / float(scene.views)};
}

}  // namespace

Fdk plan_of(const Scene& scene) {
  const int continued = int(scene.columns) + scene.extrapolation.left + scene.extrapolation.right;
  const int padded = scene.padded != 0 ? scene.padded : int(fast_fft_length(2 * continued, 2));
  Fdk plan{.columns = scene.columns,
           .rows = scene.rows,
           .volume = scene.volume,
           .redundancy = scene.redundancy,
           .column_taps = scene.column_taps,
           .extrapolation = scene.extrapolation,
           .row = {continued, padded, scene.padding},
           .kept = {scene.beyond.begin, scene.columns + scene.beyond.end}};
  for (const double gain : filter_response(padded, Filter::ramp)) plan.response.push_back(float(gain / padded));
  const Grid grid = grid_of(scene);
  std::mt19937 random(1);
  for (Index view = 0; view < scene.views; ++view) {
    plan.weights.push_back(weights_of(scene, view));
    plan.matrices.push_back(matrix_of(scene, view_of(scene, view, random), grid));
  }
  return plan;
}

}  // namespace raymill::test
