// `raymill simulate parallel`.
#include <chrono>

#include "core/fail.hpp"
#include "io/read/angles.hpp"
#include "options/words.hpp"
#include "raymill/options.hpp"
#include "simulate/common.hpp"
#include "simulate/parallel_scene.hpp"
#include "simulate/recorder.hpp"

namespace raymill {
namespace {

void check_output(const std::filesystem::path& output) {
  if (output.empty()) reject("no output is named; give -o FILE.h5");
  const std::string extension = folded(output.extension().string());
  if (extension != ".h5" && extension != ".hdf5") {
    reject("{}: a simulated scan is HDF5, so its name must end in .h5 or .hdf5", output.string());
  }
}

ScanLayout layout_of(const ParallelSimulation& job) {
  return {.shape = {job.views, job.rows, job.columns},
          .type = job.type,
          .flats = job.flat_frames,
          .darks = job.dark_frames,
          .angles = spread(job.angles, job.endpoint, job.views),
          .pixel_size = job.pixel_size,
          .gzip = job.gzip,
          .provenance = simulation_provenance(to_json(job))};
}

}  // namespace

SimulationReport simulate(const ParallelSimulation& job, const Control& control) {
  const auto start = std::chrono::steady_clock::now();
  validate(job);
  check_output(job.output);
  const ParallelScene scene(job);
  const Detector detector({job.rows, job.columns, job.photons, job.unevenness, job.noise, job.seed});
  if (job.type == DataType::uint16) detector.check_counts_fit_uint16();

  const ScanLayout layout = layout_of(job);
  const auto sinks = create_dxchange(job.output, layout, job.overwrite);
  announce_simulation(sinks->projections(), control);
  const auto project = [&](Index view, Index row, std::span<float> sums) {
    scene.project(layout.angles[view], row, sums);
  };
  record_scan(detector, project, *sinks, control);
  return {.output = job.output,
          .shape = layout.shape,
          .type = job.type,
          .center = scene.center(),
          .skull = scene.skull_attenuation() / job.pixel_size.value_or(1),
          .unit = job.pixel_size ? "1/mm" : "1/pixel",
          .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

}  // namespace raymill
