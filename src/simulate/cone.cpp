// `raymill simulate cone`.
#include <chrono>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/read/angles.hpp"
#include "io/read/geometry/geometry.hpp"
#include "io/read/text.hpp"
#include "io/volume.hpp"
#include "io/write/staging.hpp"
#include "raymill/options.hpp"
#include "simulate/common.hpp"
#include "simulate/cone_scene.hpp"
#include "simulate/recorder.hpp"
#include "simulate/rtk_xml.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

fs::path xml_beside(const fs::path& output) {
  if (output.empty()) reject("no output is named; give -o FILE.mha or -o FOLDER");
  if (keeps_rtk_axes(output)) return fs::path(output).replace_extension(".xml");
  if (output.has_extension()) {
    reject("{0}: a simulated cone-beam scan is a .mha file, or a folder of TIFF files such as {0}/", output.string());
  }
  fs::path folder = output.lexically_normal();
  if (folder == "." || folder.filename() == "..") folder = fs::absolute(folder).lexically_normal();
  return (folder.has_filename() ? folder : folder.parent_path()) += ".xml";
}

StackInfo stack_of(const ConeSimulation& job, Index views) {
  return {.shape = {views, job.rows, job.columns},
          .type = job.type,
          .pitch = {job.pixel_size, job.pixel_size},
          .origin = {-job.pixel_size * (job.columns - 1) / 2, -job.pixel_size * (job.rows - 1) / 2},
          .provenance = simulation_provenance(to_json(job))};
}

struct Trajectory {
  ConeGeometry geometry;
  std::string xml;
  std::optional<double> center;
};

Trajectory circle_of(const ConeSimulation& job) {
  const double middle_row = (job.rows - 1) / 2.0;
  const double center = center_on_detector(job.center, job.columns);
  Circle circle{.source_distance = job.source_distance,
                .detector_distance = job.detector_distance,
                .column_pitch = job.pixel_size,
                .row_pitch = job.pixel_size,
                .center = center,
                .center_row = job.center_row.value_or(middle_row),
                .roll = job.roll,
                .tilt = job.tilt};
  // As in a reconstruction, a given centre is where the axis crosses the middle row.
  const double drift = (middle_row - circle.center_row) * std::tan(job.roll * std::numbers::pi / 180);
  if (job.center) circle.center -= drift;
  const std::vector<double> degrees = spread(job.angles, job.endpoint, job.views);
  return {{views_of(circle, degrees)},
          rtk_xml(circle, degrees, job.columns, job.rows),
          job.center.value_or(center + drift)};
}

Trajectory read_trajectory(const ConeSimulation& job) {
  const StackInfo stack = stack_of(job, 0);
  const Grid image{.origin = {stack.origin[0], stack.origin[1], 0},
                   .steps = {Vector3{stack.pitch[0], 0, 0}, Vector3{0, stack.pitch[1], 0}, Vector3{0, 0, 1}}};
  const std::string xml = contents_of(job.geometry, "the geometry");
  return {parse_rtk_geometry(xml, job.geometry, image), xml};
}

std::unique_ptr<Sink> create_stack(const ConeSimulation& job, const StackInfo& stack) {
  if (keeps_rtk_axes(job.output)) return create_metaimage_stack(job.output, stack, job.overwrite);
  return create_volume(job.output,
                       {.shape = stack.shape,
                        .type = stack.type,
                        .voxel_size = std::array{1.0, job.pixel_size, job.pixel_size},
                        .unit = job.type == DataType::uint16 ? "counts" : "line integrals",
                        .provenance = stack.provenance},
                       job.overwrite);
}

RowFiller filler_of(const ConeScene& scene, const ConeSimulation& job) {
  if (job.type == DataType::float32) {
    return [&](const Box& box, const Array& into) {
      for (Index row = 0; row < into.shape[1]; ++row) {
        scene.project(box[0].begin, box[1].begin + row, std::span(view_as<float>(into).row(0, row), into.shape[2]));
      }
    };
  }
  // No flats or darks are written, so the detector is even and has no offset.
  Detector detector({.rows = job.rows,
                     .columns = job.columns,
                     .photons = job.photons,
                     .noise = job.noise,
                     .seed = job.seed,
                     .dark_level = 0});
  detector.check_counts_fit_uint16();
  return [&, detector = std::move(detector)](const Box& box, const Array& into) {
    detector.record(Subject::sample, std::bind_front(&ConeScene::project, &scene), box, into);
  };
}

std::vector<std::string> recon_arguments(const ConeSimulation& job, const fs::path& xml) {
  const auto name = [](const fs::path& path) { return (path.string().starts_with('-') ? "." / path : path).string(); };
  std::vector<std::string> words{name(job.output), "--geometry", name(xml)};
  if (!keeps_rtk_axes(job.output)) words.insert(words.end(), {"--pixel-size", fmt::format("{}mm", job.pixel_size)});
  if (job.type == DataType::uint16) words.insert(words.end(), {"--flat-level", fmt::format("{}", job.photons)});
  return words;
}

}  // namespace

SimulationReport simulate(const ConeSimulation& job, const Control& control) {
  const auto start = std::chrono::steady_clock::now();
  validate(job);
  const fs::path xml_path = xml_beside(job.output);
  const auto given = job.geometry.empty() ? std::nullopt : std::optional(read_trajectory(job));
  // A scan that no disk holds is refused before its views are computed.
  const std::unique_ptr<Sink> sink =
      create_stack(job, stack_of(job, given ? std::ssize(given->geometry.views) : job.views));
  const auto [geometry, xml, center] = given ? *given : circle_of(job);
  const ConeScene scene(geometry, job);
  const RowFiller fill = filler_of(scene, job);

  std::optional<Staging> xml_file;
  std::error_code absent;
  if (!fs::equivalent(xml_path, job.geometry, absent)) {
    xml_file.emplace(file_destination(xml_path, std::ssize(xml)), job.overwrite);
    write_file(xml_file->file(), xml);
    xml_file->prepare();
  }
  announce_simulation(*sink, control);
  record_views(fill, *sink, control);
  if (xml_file) xml_file->publish();
  return {.output = job.output,
          .shape = sink->shape(),
          .type = job.type,
          .center = center,
          .skull = scene.skull_attenuation(),
          .unit = "1/mm",
          .scale = scene.scale(),
          .recon = recon_arguments(job, xml_path),
          .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

}  // namespace raymill
