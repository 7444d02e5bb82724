#include "raymill/simulate.hpp"

#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "options/words.hpp"
#include "raymill/options.hpp"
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

void check_counts_fit(const ParallelSimulation& job, const Detector& detector) {
  constexpr int limit = std::numeric_limits<std::uint16_t>::max();
  if (job.type == DataType::uint16 && detector.greatest_count() > limit) {
    reject("--photons {} gives counts up to {}, and uint16 ends at {}; lower it, or add --type float32", job.photons,
           std::ceil(detector.greatest_count()), limit);
  }
}

ScanLayout layout_of(const ParallelSimulation& job) {
  std::vector<double> angles(job.views);
  const Index steps = std::max<Index>(1, job.views - (job.endpoint ? 1 : 0));
  for (Index view = 0; view < job.views; ++view) {
    angles[view] = std::lerp(job.angles.first, job.angles.last, static_cast<double>(view) / steps);
  }
  return {.shape = {job.views, job.rows, job.columns},
          .type = job.type,
          .flats = job.flat_frames,
          .darks = job.dark_frames,
          .angles = std::move(angles),
          .pixel_size = job.pixel_size,
          .gzip = job.gzip,
          .provenance =
              fmt::format(R"({{"program":"raymill","version":"{}","options":{}}})", RAYMILL_VERSION, to_json(job))};
}

}  // namespace

SimulationReport simulate(const ParallelSimulation& job, const Control& control) {
  const auto start = std::chrono::steady_clock::now();
  validate(job);
  check_output(job.output);
  const ParallelScene scene(job);
  const Detector detector({job.rows, job.columns, job.photons, job.unevenness, job.noise, job.seed});
  check_counts_fit(job, detector);

  const ScanLayout layout = layout_of(job);
  const auto sinks = create_dxchange(job.output, layout, job.overwrite);
  if (control.on_plan) {
    control.on_plan(fmt::format("simulating {} views of {} rows and {} columns, {} of {}", job.views, job.rows,
                                job.columns, bytes_text(count_of(layout.shape) * bytes_of(job.type)),
                                name_of(job.type)));
  }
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

std::string summary(const SimulationReport& report) {
  return fmt::format("{}: {} {}, centre {}, skull {:.4g} {}, in {:.2f} s", report.output.string(),
                     shape_text(report.shape), name_of(report.type), report.center, report.skull, report.unit,
                     report.seconds);
}

std::string to_json(const SimulationReport& report) {
  using Json = nlohmann::ordered_json;
  const Json object{{"version", RAYMILL_VERSION},   {"output", report.output.string()}, {"shape", report.shape},
                    {"type", name_of(report.type)}, {"center", report.center},          {"skull", report.skull},
                    {"unit", report.unit},          {"seconds", report.seconds}};
  return object.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace raymill
