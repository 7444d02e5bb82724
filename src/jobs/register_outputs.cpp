#include "jobs/register_outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>
#include <set>

#include "core/fail.hpp"
#include "device/cpu/team.hpp"
#include "io/read/listing.hpp"
#include "io/volume.hpp"
#include "io/words.hpp"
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

std::string rows_of(const RegisterReport& report, Range frames) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (Index at = frames.begin; at < frames.end; ++at) {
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

std::string table_of(const RegisterReport& report) {
  constexpr Index rows_together = 512;
  const std::vector<Range> runs = runs_of({0, std::ssize(report.shifts)}, rows_together);
  std::vector<std::string> parts(runs.size());
  cpu::for_each_item(std::ssize(runs), [&](Index run) { parts[run] = rows_of(report, runs[run]); });
  return fmt::format("frame,{}dy,dx,confidence,flag\n{}", report.scan ? "scan_y,scan_x," : "", fmt::join(parts, ""));
}

}  // namespace

reg::Image map_of(const RegisterReport& report, float (*value)(const FrameShift&)) {
  const ScanSize scan = report.scan.value_or(ScanSize{report.shape[0], 1});
  reg::Image map(scan.rows, scan.columns, NAN);
  std::ranges::transform(report.shifts, map.values.begin(), value);
  return map;
}

RegisterOutputs::RegisterOutputs(const RegisterJob& job, const RegisterReport& report, std::span<const fs::path> inputs)
    : job_(job), report_(report) {
  if (!job.picture.empty() && extension_of(job.picture) != ".png") reject("--picture must name a .png file");
  const std::string provenance = simulation_provenance(to_json(job));
  const VolumeInfo maps{.shape = maps_shape(), .unit = maps_unit, .provenance = provenance};
  const VolumeInfo frames{.shape = report.shape, .unit = image_unit, .provenance = provenance};
  const VolumeInfo image{.shape = {1, report.shape[1], report.shape[2]}, .unit = image_unit, .provenance = provenance};
  const VolumeInfo* const plain_file = nullptr;
  if (!job.output.empty() && !is_image(job.output) && !is_one_of(extension_of(job.output), {".csv", ".h5", ".hdf5"})) {
    reject("cannot write shifts to {}; name a .csv table, or .tif, .h5 or .npy maps", job.output.string());
  }
  std::vector<std::pair<fs::path, const VolumeInfo*>> wanted{{job.output, is_table(job.output) ? plain_file : &maps},
                                                             {job.maps, &maps},
                                                             {job.picture, plain_file},
                                                             {job.aligned, &frames},
                                                             {job.mean, &image},
                                                             {job.save_base, &image},
                                                             {job.save_repaired, &image}};
  std::erase_if(wanted, [](const auto& output) { return output.first.empty(); });
  std::set<fs::path> taken;
  for (const auto& [path, info] : wanted) {
    if (!taken.insert(folder_destination(path, 0).path).second) reject("two outputs are both named {}", path.string());
    check_destination(
        info == plain_file ? file_destination(path, report.shape[0] * row_bytes) : volume_destination(path, *info),
        job.run.overwrite, inputs);
  }
  for (const auto& [path, info] : wanted) {
    if (info == plain_file) {
      files_.try_emplace(path, file_destination(path, 0), job.run.overwrite);
    } else {
      volumes_[path] = open_volume(path, *info, job.run.overwrite, Entry::fresh);
    }
  }
}

Shape RegisterOutputs::maps_shape() const {
  const ScanSize scan = report_.scan.value_or(ScanSize{report_.shape[0], 1});
  return {std::ssize(map_layers), scan.rows, scan.columns};
}

Sink* RegisterOutputs::aligned() const { return job_.aligned.empty() ? nullptr : volumes_.at(job_.aligned).get(); }

void RegisterOutputs::write_array(const fs::path& path, const ConstArray& array) const {
  if (volumes_.contains(path)) volumes_.at(path)->write(whole(array.shape), array);
}

void RegisterOutputs::finish(const reg::Image& mean, const reg::Image& base, const reg::Image& repaired) {
  for (const fs::path& path : {job_.output, job_.maps}) {
    if (!volumes_.contains(path)) continue;
    std::vector<float> layers;
    for (const auto value : map_layers) std::ranges::copy(map_of(report_, value).values, std::back_inserter(layers));
    write_array(path, {.data = layers.data(), .shape = maps_shape()});
  }
  write_array(job_.mean, mean.array());
  write_array(job_.save_base, base.array());
  write_array(job_.save_repaired, repaired.array());
  for (auto& [path, staging] : files_) {
    write_file(staging.file(), is_table(path) ? table_of(report_) : png_of_shifts(report_));
    staging.prepare();
  }
  for (const auto& [path, volume] : volumes_) volume->prepare();
  for (const auto& [path, volume] : volumes_) volume->finish();
  for (auto& [path, staging] : files_) staging.publish();
}

}  // namespace raymill
