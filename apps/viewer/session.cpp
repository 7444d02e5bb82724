#include "viewer/session.hpp"

#include <nlohmann/json.hpp>

#include <cstring>

#include "raymill/devices.hpp"
#include "raymill/many.hpp"
#include "viewer/pictures.hpp"
#include "viewer/settings.hpp"

namespace raymill::viewer {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr Index far = Index{1} << 40;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const std::vector<Fact>& facts) {
  Json list = Json::array();
  for (const auto& [name, value, origin] : facts)
    list.push_back({{"name", name}, {"value", value}, {"origin", origin}});
  return list;
}

Json json_of(const StoredVolume& volume, const fs::path& path) {
  return {
      {"path", path.string()},         {"shape", volume.values.shape},     {"voxelSize", or_null(volume.voxel_size)},
      {"unit", volume.unit},           {"firstSlice", volume.first_slice}, {"layers", volume.layers},
      {"facts", json_of(volume.facts)}};
}

Json settings_of(ReconJob job, const ScanOutline& outline) {
  job.scan.energy = outline.energy;
  job.scan.distance = outline.distance;
  job.scan.pixel_size = outline.pixel_size;
  const Options options = options_of(job);
  Json settings;
  for (const std::string_view name : adjustable) {
    const Option& option = find_option(options, name);
    settings[option.name] = {{"value", or_null(option.print())}, {"hint", option.hint}, {"help", option.help}};
  }
  return settings;
}

Json json_of(const OpenScan& scan) {
  const ScanOutline& outline = scan.outline();
  return {{"shape", outline.info.shape},
          {"slices", scan.slices(scan.job())},
          {"isCone", outline.is_cone},
          {"angles", outline.angles},
          {"center", or_null(outline.center)},
          {"pixelSize", or_null(outline.pixel_size)},
          {"settings", settings_of(scan.job(), outline)},
          {"facts", json_of(outline.info.facts)},
          {"warnings", outline.info.warnings}};
}

/// The length of a JSON header as four bytes, the header, and the pixels as float32.
Reply picture_reply(Json header, Index rows, Index columns, const Request& request,
                    const std::function<void(const Cutout&, float*)>& fill) {
  const Cutout cutout = cutout_of(request, rows, columns);
  const auto axis = [](const Span& span, Index length) {
    return Json{{"begin", span.range.begin},
                {"end", span.range.end},
                {"step", span.step},
                {"pixels", span.pixels()},
                {"length", length}};
  };
  header["y"] = axis(cutout.y, rows);
  header["x"] = axis(cutout.x, columns);
  std::string text = text_of(header);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const auto length = std::uint32_t(text.size());
  Reply reply{std::string(sizeof length, '\0') + text, "application/octet-stream"};
  std::memcpy(reply.body.data(), &length, sizeof length);
  reply.body.resize(reply.body.size() + cutout.y.pixels() * cutout.x.pixels() * sizeof(float));
  fill(cutout, reinterpret_cast<float*>(reply.body.data() + sizeof length + length));
  return reply;
}

ViewJob with_output(ViewJob job) {
  const fs::path& input = job.recon.scan.input;
  if (input.empty()) throw InputError("nothing is named to view; the form is: raymill view INPUT");
  if (job.recon.output.empty()) {
    std::error_code absent;
    const fs::path folder = fs::is_directory(input, absent) ? input : input.parent_path();
    job.recon.output = folder / fill_pattern("{name}_rec.h5", input);
  } else {
    job.recon.output = fill_pattern(job.recon.output, input);
  }
  job.recon.output = fs::absolute(job.recon.output);
  return job;
}

/// Jobs share one account of each memory, so a live slice would wait for a volume that had taken all of it.
ReconJob with_room_for_slices(ReconJob job) {
  if (job.run.memory) *job.run.memory /= 2;
  if (job.run.devices == "cpu") return job;
  Index least = job.run.device_memory.value_or(far);
  for (const DeviceInfo& gpu : list_devices()) {
    if (gpu.id != "cpu" && gpu.memory > 0) least = std::min(least, gpu.memory);
  }
  if (least < far) job.run.device_memory = least / 3 * 2;
  return job;
}

fs::path output_folder(const ViewJob& job) { return (job.recon.output / "..").lexically_normal(); }

}  // namespace

Session::Session(Engine engine, ViewJob job, std::stop_token stop)
    : engine_(std::move(engine)), job_(with_output(std::move(job))), stop_(std::move(stop)), fence_(job_) {
  open_input();
}

void Session::open_input() {
  const ScanOptions& input = job_.recon.scan;
  const bool may_choose = job_.content == Content::automatic;
  if (job_.content == Content::volume || (may_choose && is_result(input, fence_.check()))) return open_as_volume(input);
  scan_ = std::make_unique<OpenScan>(engine_, job_.recon, fence_.check_and_hold());
  const ScanOutline outline = scan_->outline();
  if (outline.missing.empty()) {
    static_cast<void>(describe());  // A faulty geometry is then refused before there is a link.
    return;
  }
  if (!may_choose || !outline.is_bare) throw InputError(outline.missing.front());
  scan_.reset();
  notes_.push_back("shown as a volume; if it is a scan, " + outline.missing.front());
  open_as_volume(input);
}

void Session::open_as_volume(const ScanOptions& input) {
  auto volume = std::make_shared<const StoredVolume>(open_volume(input, fence_.check()));
  const std::scoped_lock lock(mutex_);
  volume_ = std::move(volume);
  volume_path_ = input.input;
}

OpenScan& Session::scan() const {
  if (!scan_) throw Refusal(not_found, "the input is not a scan");
  return *scan_;
}

std::shared_ptr<const StoredVolume> Session::volume() const {
  const std::scoped_lock lock(mutex_);
  if (!volume_) throw Refusal(not_found, "there is no volume yet");
  return volume_;
}

Reply Session::answer(const Request& request) {
  const std::string route = request.method + " " + request.path;
  if (route == "GET /api/input") return describe();
  if (route == "GET /api/picture") {
    return lanes_.run(request.text("lane"), stop_, [&](const auto& stop) { return picture(request, stop); });
  }
  if (route == "POST /api/center") {
    return lanes_.run("center", stop_, [&](const auto& stop) { return find_center(request, stop); });
  }
  if (route == "GET /api/command") return {text_of({{"command", command_of(full_job(request))}})};
  if (route == "POST /api/run") {
    start_run(request);
  } else if (route == "DELETE /api/run") {
    run_.cancel();
  } else if (route != "GET /api/run") {
    throw Refusal(not_found, "there is no such request");
  }
  return run_status();
}

Reply Session::describe() const {
  Json input{{"path", job_.recon.scan.input.string()}, {"version", version()}, {"notes", notes_}};
  if (scan_) {
    input["scan"] = json_of(*scan_);
    input["scan"]["folder"] = output_folder(job_).string();
    input["scan"]["output"] = job_.recon.output.lexically_normal().lexically_relative(output_folder(job_)).string();
  }
  const std::scoped_lock lock(mutex_);
  if (volume_) input["volume"] = json_of(*volume_, volume_path_);
  return {text_of(input)};
}

Reply Session::picture(const Request& request, const std::stop_token& stop) {
  const std::string& kind = request.text("of");
  if (kind == "volume") return stored_picture(volume()->values, int(request.integer("axis", 0, 2)), request, stop);
  if (kind == "projection") return stored_picture(scan().projections(), 0, request, stop);
  if (kind != "slice" && kind != "sinogram") throw InputError("'of' must be slice, sinogram, projection or volume");
  const Plane plane = computed_plane(kind == "slice", request, stop);
  const Json header{{"unit", plane.unit},
                    {"pixelSize", or_null(plane.pixel_size)},
                    {"devices", plane.devices},
                    {"warnings", plane.warnings}};
  return picture_reply(header, plane.rows, plane.columns, request,
                       [&](const Cutout& cutout, float* pixels) { scale_down(plane, cutout, pixels); });
}

Reply Session::stored_picture(const ArrayReader& array, int axis, const Request& request, const std::stop_token& stop) {
  // Each of a page's panes may be reading.
  const Index memory = job_.recon.run.memory.value_or(Index{1} << 30) / 4;
  const Index number = request.integer("at", 0, array.shape.at(axis) - 1);
  fence_.check_again();
  const auto [rows, columns] = plane_shape(array.shape, axis);
  return picture_reply(Json::object(), rows, columns, request, [&](const Cutout& cutout, float* pixels) {
    read_scaled(array, axis, number, cutout, memory, stop, pixels);
  });
}

Plane Session::computed_plane(bool is_slice, const Request& request, const std::stop_token& stop) {
  const Index number = request.integer("at", 0, far);
  Json reading{number};  // What decides which values are read.
  for (const auto& [key, value] : request.query) {
    if (key.starts_with("--") && key != "--center") reading.push_back({key, value});
  }
  const std::string reads = text_of(reading);
  const std::string key = reads + (request.query.contains("--center") ? request.text("--center") : "");
  Kept& kept = is_slice ? slice_ : sinogram_;
  {
    const std::scoped_lock lock(mutex_);
    if (kept.key == key) return kept.plane;
    if (checked_for_ != reads || scan().outline().is_cone) fence_.check_again();
    checked_for_ = reads;
  }
  const ReconJob job = with_settings(scan().job(), request);
  Plane plane = is_slice ? scan().slice(job, number, {.stop = stop}) : scan().sinogram(job, number, {.stop = stop});
  const std::scoped_lock lock(mutex_);
  kept = {key, plane};
  return plane;
}

Reply Session::find_center(const Request& request, const std::stop_token& stop) {
  fence_.check_again();
  CenterReport report = scan().find_center(with_settings(scan().job(), request), {.stop = stop});
  const CenterEstimate estimate = report.estimate.value();
  // Unlike recon, the viewer takes only the centre from a search, so that the copied command makes what it shows.
  if (estimate.reversed) {
    std::erase_if(report.warnings, [](const std::string& text) { return text.find("--rotation") != text.npos; });
    report.warnings.emplace_back("the views fit only the opposite direction; start the viewer with that --rotation");
  }
  if (estimate.slope) {
    std::erase_if(report.warnings, [](const std::string& text) { return text.find("--center-slope") != text.npos; });
    report.warnings.push_back(
        fmt::format("the axis is tilted; start the viewer with --center-slope {}", *estimate.slope));
  }
  if (estimate.roll) {
    report.warnings.push_back(fmt::format("the detector is rolled; start the viewer with --roll {}", *estimate.roll));
  }
  return {text_of({{"center", estimate.column}, {"summary", summary(report)}, {"warnings", report.warnings}})};
}

ReconJob Session::full_job(const Request& request) const {
  static_cast<void>(scan());
  ReconJob job = with_settings(job_.recon, request);
  const std::string& output = request.text("output");
  if (output.empty() || output.find('\0') != std::string::npos) throw InputError("the output needs a name");
  job.output = (output_folder(job_) / fill_pattern(output, job.scan.input)).lexically_normal();
  return job;
}

void Session::start_run(const Request& request) {
  const ReconJob job = full_job(request);
  fence_.check_output(job.output);
  fence_.check_again();
  run_.start([this, job](const Control& control) {
    const OpenScan as_it_is_now(engine_, job, fence_.check());
    // A folder can gain frames while those that it had stay the same.
    if (as_it_is_now.outline().info.shape != scan().outline().info.shape) refuse_as_changed(job.scan.input);
    const ReconReport report = engine_.reconstruct(with_room_for_slices(job), control);
    open_as_volume({.input = job.output});
    return summary(report);
  });
}

Reply Session::run_status() const {
  const auto [state, message, pass, unit, done, total, warnings] = run_.status();
  return {text_of({{"state", state},
                   {"message", message},
                   {"pass", pass},
                   {"unit", unit},
                   {"done", done},
                   {"total", total},
                   {"warnings", warnings}})};
}

}  // namespace raymill::viewer
