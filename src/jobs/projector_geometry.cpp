#include "jobs/projector_geometry.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "jobs/cone_beam.hpp"
#include "jobs/parallel_beam.hpp"
#include "jobs/recon.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

// A CUDA launch has at most 65,535 blocks in y and in z, and the kernels' narrowest tiles there are 4 cells.
constexpr Index longest_side = 250'000;

/// With no options about the data, and those that would leave some of it out refused.
ReconJob geometry_of(const ReconJob& job) {
  const ScanOptions& scan = job.scan;
  if (job.rows || job.steps.bin != 1 || scan.selection.projections || !scan.selection.excluded.empty()) {
    reject(
        "--rows, --bin, --projections and --exclude do not apply to a projector; give it the shape and geometry of the "
        "projections that you keep");
  }
  return {.scan = {.angles = scan.angles,
                   .endpoint = scan.endpoint,
                   .pixel_size = scan.pixel_size,
                   .values = Values::line_integrals,
                   .order = scan.order,
                   .angle_unit = scan.angle_unit,
                   .rotation = scan.rotation,
                   .shifts = scan.shifts,
                   .shift_values = scan.shift_values,
                   .geometry = scan.geometry,
                   .circle = scan.circle,
                   .image = scan.image},
          .output = job.output,
          .center = job.center,
          .parallel = job.parallel,
          .cone = job.cone,
          .per_centimetre = job.per_centimetre,
          .precision = job.precision};
}

void place_parallel_beam(const Scan& scan, ReconJob job, project::Setup& setup) {
  job.center = job.center.value_or(double(setup.columns - 1) / 2);
  const auto [axis, left, top, height, width] = lay_out_parallel_beam(scan, job);
  const double pixel = scan.pixel_size.value_or(1) / (job.per_centimetre ? 10 : 1);
  const double slope = setup.rows > 1 ? job.parallel.center_slope.value_or(0) : 0;
  const std::vector<double>& lifts = axis.alignment.lifts;
  setup.level = slope == 0 && lifts.empty();
  setup.grid = {.size = {width, setup.rows, height},
                .origin = pixel * Vector3{left, 0, top},
                .steps = {Vector3{pixel, 0, 0}, Vector3{0, pixel, 0}, Vector3{0, 0, pixel}}};
  setup.geometry.parallel = true;
  for (std::size_t view = 0; view < axis.angles.size(); ++view) {
    const Vector3 column_step = pixel * Vector3{std::cos(axis.angles[view]), 0, -std::sin(axis.angles[view])};
    const double first_slice = lifts.empty() ? 0 : -lifts[view];
    const double axis_column = axis.alignment.axes[view] + slope * (first_slice - double(setup.rows - 1) / 2);
    setup.geometry.views.push_back({.first_pixel = first_slice * setup.grid.steps[1] - axis_column * column_step,
                                    .column_step = column_step,
                                    .row_step = setup.grid.steps[1] - slope * column_step});
  }
}

void place_cone_beam(const Scan& scan, const ReconJob& job, project::Setup& setup) {
  const auto [detector, grid] = lay_out_cone_beam(scan, job);
  setup.grid = grid;
  setup.geometry.parallel = detector.parallel;
  for (const DetectorFrame& frame : detector.frames) {
    setup.geometry.views.push_back({frame.source, frame.pixel(0, 0), frame.x_per_column * frame.across,
                                    frame.x_per_row * frame.across + frame.y_per_row * frame.up});
  }
}

}  // namespace

project::Setup projector_setup(const Shape& shape, const ReconJob& job) {
  validate(job);
  const ReconJob geometry = geometry_of(job);
  const float never_read = 0;
  const Scan scan = open_scan({{.data = &never_read, .shape = shape, .strides = {0, 0, 1}}}, geometry.scan);
  check_scan(scan, geometry);
  project::Setup setup{
      .rows = scan.projections->shape()[1], .columns = scan.projections->shape()[2], .precision = job.precision};
  if (setup.rows > longest_side) reject("{} rows is past the limit of {} for a projector", setup.rows, longest_side);
  if (scan.cone) {
    place_cone_beam(scan, geometry, setup);
  } else {
    place_parallel_beam(scan, geometry, setup);
  }
  if (const Index side = std::ranges::max(setup.grid.size); side > longest_side) {
    reject("a volume of {} voxels a side is past the limit of {} for a projector", side, longest_side);
  }
  return setup;
}

}  // namespace raymill
