#include "raymill/demo.hpp"

#include <algorithm>
#include <cmath>
#include <system_error>

#include "core/fail.hpp"
#include "io/png.hpp"
#include "io/scan.hpp"
#include "raymill/simulate.hpp"
#include "raymill/whole_file.hpp"
#include "simulate/parallel_scene.hpp"

namespace raymill {
namespace {

using Slice = View3<const float>;

std::vector<float> read_slice(const std::filesystem::path& volume, Index slice) {
  const auto source = open_scan({.input = volume, .values = Values::line_integrals}).projections;
  const Box box{Range{slice, slice + 1}, Range{0, source->shape()[1]}, Range{0, source->shape()[2]}};
  std::vector<float> voxels(count_of(box));
  source->read(box, {voxels.data(), DataType::float32, shape_of(box)});
  return voxels;
}

bool in_view(const Slice& slice, Index row, Index column) {
  const double middle = (slice.columns - 1) / 2.0;
  return std::hypot(row - middle, column - middle) < middle;
}

void measure_errors(const Slice& truth, const Slice& slice, DemoReport& report) {
  double sum = 0;
  double squares = 0;
  double error_sum = 0;
  double error_squares = 0;
  for (Index row = 0; row < truth.rows; ++row) {
    for (Index column = 0; column < truth.columns; ++column) {
      if (!in_view(truth, row, column)) continue;
      const double value = truth(0, row, column);
      const double error = slice(0, row, column) - value;
      sum += value;
      squares += value * value;
      error_sum += error;
      error_squares += error * error;
    }
  }
  report.rms_error = std::sqrt(error_squares / squares);
  report.sum_error = error_sum / sum;
}

/// Three panels on one scale, with white at `white`. No difference is mid-grey.
void draw(const std::filesystem::path& path, const Slice& truth, const Slice& slice, double white) {
  const Index side = truth.columns;
  std::vector<std::uint8_t> pixels(side * 3 * side);
  const View3<std::uint8_t> picture{pixels.data(), 1, side, 3 * side};
  const auto grey = [&](double value) { return std::lround(255 * std::clamp(value / white, 0.0, 1.0)); };
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < side; ++column) {
      if (!in_view(truth, row, column)) continue;
      picture(0, row, column) = grey(truth(0, row, column));
      picture(0, row, side + column) = grey(slice(0, row, column));
      picture(0, row, 2 * side + column) = grey(slice(0, row, column) - truth(0, row, column) + white / 2);
    }
  }
  write_whole_file(path, png_of(picture), true);
}

}  // namespace

DemoReport run_demo(const Engine& engine, const DemoJob& job, const Control& control) {
  std::error_code error;
  std::filesystem::create_directories(job.output, error);
  if (error) reject("{}: cannot make this folder: {}", job.output.string(), error.message());

  // A bright beam, so that the error is the reconstruction's more than the noise's.
  const ParallelSimulation scan{
      .output = job.output / "raymill-demo-scan.h5", .photons = 1e6, .type = DataType::float32, .overwrite = true};
  const SimulationReport simulated = simulate(scan, control);
  const ReconJob recon{.scan = {.input = scan.output},
                       .output = job.output / "raymill-demo-slices.npy",
                       .center = simulated.center,
                       .run = {.devices = job.devices, .overwrite = true}};
  DemoReport report{.recon = engine.reconstruct(recon, control), .picture = job.output / "raymill-demo.png"};

  const std::vector<float> true_voxels = ParallelScene(scan).slice(scan.rows / 2);
  const std::vector<float> voxels = read_slice(recon.output, scan.rows / 2);
  const Slice truth{true_voxels.data(), 1, scan.columns, scan.columns};
  const Slice slice{voxels.data(), 1, scan.columns, scan.columns};
  measure_errors(truth, slice, report);
  draw(report.picture, truth, slice, 0.6 * simulated.skull);
  return report;
}

std::string summary(const DemoReport& report) {
  return fmt::format(
      "{}\nerror against the phantom: {:.2f}% RMS, mostly from sharp edges; {:+.3f}% in the sum\n"
      "{}: the phantom, the slice and their difference",
      summary(report.recon), 100 * report.rms_error, 100 * report.sum_error, report.picture.string());
}

std::string to_json(const DemoReport& report) {
  return fmt::format(R"({{"rms_error": {}, "sum_error": {}, "recon": {}}})", report.rms_error, report.sum_error,
                     to_json(report.recon));
}

}  // namespace raymill
