#pragma once

#include <array>

#include "raymill/recon.hpp"

namespace raymill::test {

/// Projections of a shape, and the job that places them.
struct Scene {
  Shape shape;
  ReconJob job;
};

inline Scene parallel_scene(const Shape& shape, double degrees = 180) {
  return {shape, {.scan = {.angles = AngleSpan{0, degrees}, .values = Values::line_integrals}}};
}

/// Pixels are 1 mm at the axis. The grid has `size` voxels along x, the axis, and z.
inline Scene cone_scene(const Shape& shape, const std::array<Index, 3>& size, double spacing, double distance) {
  Scene scene = parallel_scene(shape, 360);
  scene.job.scan.pixel_size = 1.5;
  scene.job.scan.circle = {.source_distance = distance, .detector_distance = 1.5 * distance};
  scene.job.cone.grid = {.size = size, .spacing = {{spacing, spacing, spacing}}};
  return scene;
}

inline Scene tilted(Scene scene, double roll, double tilt) {
  scene.job.scan.circle.roll = roll;
  scene.job.scan.circle.tilt = tilt;
  return scene;
}

}  // namespace raymill::test
