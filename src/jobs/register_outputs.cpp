#include "jobs/register_outputs.hpp"

#include <fmt/format.h>

#include <numbers>
#include <set>

#include "core/fail.hpp"
#include "io/read/listing.hpp"
#include "io/volume.hpp"
#include "io/write/staging.hpp"
#include "simulate/common.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr Index row_bytes = 64;
constexpr const char* maps_unit = "layers: dy, dx (pixels), confidence, flag, magnitude (pixels), angle (degrees)";
constexpr const char* image_unit = "as the frames";

constexpr std::array<float (*)(const FrameShift&), 6> map_layers{
    [](const FrameShift& shift) { return shift.dy; },
    [](const FrameShift& shift) { return shift.dx; },
    [](const FrameShift& shift) { return shift.confidence; },
    [](const FrameShift& shift) { return float(shift.flag); },
    [](const FrameShift& shift) { return std::hypot(shift.dy, shift.dx); },
    [](const FrameShift& shift) { return std::atan2(shift.dy, shift.dx) * 180 / std::numbers::pi_v<float>; }};

bool is_table(const fs::path& path) { return extension_of(path) == ".csv"; }

std::string table_of(const RegisterReport& report) {
  std::string text = fmt::format("frame,{}dy,dx,confidence,flag\n", report.scan ? "scan_y,scan_x," : "");
  const auto out = std::back_inserter(text);
  for (Index at = 0; at < std::ssize(report.shifts); ++at) {
    const FrameShift& shift = report.shifts[at];
    fmt::format_to(out, "{},", at);
    if (report.scan) fmt::format_to(out, "{},{},", at / report.scan->columns, at % report.scan->columns);
    // Rounded first, so that the shortest form is short, which is several times quicker to print than a fixed one.
    const auto rounded = [](float value, double steps) { return std::round(value * steps) / steps + 0.0; };
    if (shift.flag == ShiftFlag::good) {
      fmt::format_to(out, "{},{},", rounded(shift.dy, 1e5), rounded(shift.dx, 1e5));
    } else {
      text += "nan,nan,";
    }
    fmt::format_to(out, "{},{}\n", rounded(shift.confidence, 10), name_of(shift.flag));
  }
  return text;
}

}  // namespace

reg::Image map_of(const RegisterReport& report, float (*value)(const FrameShift&)) {
  const ScanSize scan = report.scan.value_or(ScanSize{report.shape[0], 1});
  reg::Image map(scan.rows, scan.columns, NAN);
  std::ranges::transform(report.shifts, map.values.begin(), value);
  return map;
}

RegisterOutputs::RegisterOutputs(const RegisterJob& job, const RegisterReport& report, std::span<const fs::path> inputs)
    : job_(job), report_(report), provenance_(simulation_provenance(to_json(job))) {
  if (!job.picture.empty() && extension_of(job.picture) != ".png") reject("--picture must name a .png file");
  const Shape image{1, report.shape[1], report.shape[2]};
  std::set<fs::path> taken;
  for (const auto& [path, shape] : {std::pair{&job.output, maps_shape()},
                                    {&job.maps, maps_shape()},
                                    {&job.picture, Shape{}},
                                    {&job.aligned, report.shape},
                                    {&job.mean, image},
                                    {&job.save_base, image},
                                    {&job.save_repaired, image}}) {
    if (path->empty()) continue;
    std::error_code absent;
    if (!taken.insert(fs::weakly_canonical(fs::absolute(*path), absent)).second) {
      reject("two outputs are both named {}", path->string());
    }
    if (path == &job.picture || (path == &job.output && is_table(*path))) {
      check_destination(file_destination(*path, report.shape[0] * row_bytes), job.run.overwrite, inputs);
    } else if (path == &job.output && !is_image(*path) && extension_of(*path) != ".h5" &&
               extension_of(*path) != ".hdf5") {
      reject("cannot write shifts to {}; name a .csv table, or .tif, .h5 or .npy maps", path->string());
    } else {
      check_volume(*path, {.shape = shape}, job.run.overwrite, inputs);
    }
  }
}

Shape RegisterOutputs::maps_shape() const {
  const ScanSize scan = report_.scan.value_or(ScanSize{report_.shape[0], 1});
  return {std::ssize(map_layers), scan.rows, scan.columns};
}

std::unique_ptr<Sink> RegisterOutputs::create_aligned() const {
  if (job_.aligned.empty()) return nullptr;
  return create_volume(job_.aligned, {.shape = report_.shape, .unit = image_unit, .provenance = provenance_},
                       job_.run.overwrite);
}

void RegisterOutputs::write_array(const fs::path& path, const ConstArray& array, const char* unit) const {
  if (path.empty()) return;
  const auto sink =
      create_volume(path, {.shape = array.shape, .unit = unit, .provenance = provenance_}, job_.run.overwrite);
  sink->write(whole(array.shape), array);
  sink->finish();
}

void RegisterOutputs::write_image(const fs::path& path, const reg::Image& image) const {
  write_array(path, image.array(), image_unit);
}

void RegisterOutputs::write_shifts() const {
  std::vector<float> layers;
  for (const auto value : map_layers) std::ranges::copy(map_of(report_, value).values, std::back_inserter(layers));
  const ConstArray maps{.data = layers.data(), .shape = maps_shape()};
  if (is_table(job_.output)) {
    const std::string table = table_of(report_);
    Staging staging(file_destination(job_.output, std::ssize(table)), job_.run.overwrite);
    write_file(staging.file(), table);
    staging.publish();
  } else {
    write_array(job_.output, maps, maps_unit);
  }
  write_array(job_.maps, maps, maps_unit);
  if (!job_.picture.empty()) draw_shifts(job_.picture, report_, job_.run.overwrite);
}

}  // namespace raymill
