// A finished job, for people and as JSON.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "jobs/provenance.hpp"
#include "raymill/hog_jobs.hpp"
#include "raymill/options.hpp"
#include "raymill/registration.hpp"

namespace raymill {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const std::vector<Fact>& all) {
  Json facts = Json::array();
  for (const Fact& fact : all) {
    facts.push_back({{"name", fact.name}, {"value", fact.value}, {"origin", fact.origin}});
  }
  return facts;
}

Json json_of(const std::vector<StageTime>& all) {
  Json stages = Json::array();
  for (const StageTime& stage : all) {
    stages.push_back(
        {{"name", stage.name}, {"seconds", stage.seconds}, {"threads", stage.threads}, {"bytes", stage.bytes}});
  }
  return stages;
}

Json json_of(const std::optional<CenterEstimate>& estimate) {
  if (!estimate) return {};
  const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  return {{"column", estimate->column},         {"uncertainty", estimate->uncertainty},
          {"confidence", estimate->confidence}, {"slope", or_null(estimate->slope)},
          {"roll", or_null(estimate->roll)},    {"reversed", estimate->reversed}};
}

std::string text_of(const CenterEstimate& estimate) {
  return fmt::format("center {:.2f} (confidence {:.2f}){}{}", estimate.column, estimate.confidence,
                     estimate.roll ? fmt::format(", roll {} degrees", *estimate.roll) : "",
                     estimate.reversed ? ", direction reversed" : "");
}

}  // namespace

std::string_view version() { return RAYMILL_VERSION; }

std::string provenance_of(const ReconJob& job, const std::optional<CenterEstimate>& found) {
  Json json{{"program", "raymill"}, {"version", version()}, {"options", Json::parse(to_json(job))}};
  if (found) json["center_estimate"] = json_of(found);
  return text_of(json, -1);
}

std::string summary(const ReconReport& report) {
  std::string line = report.output.empty() ? "" : report.output.string() + ": ";
  line += fmt::format("{} {} in {}", shape_text(report.shape), name_of(report.type), report.unit);
  if (report.range) line += fmt::format(" from {:.4g} to {:.4g}", report.range->low, report.range->high);
  if (report.center_estimate) line += ", " + text_of(*report.center_estimate);
  if (report.devices.empty()) return line + fmt::format(", {}; dry run, nothing written", report.method);
  line += fmt::format(", {} on {}, {:.2f} s", report.method, fmt::join(report.devices, "+"), report.seconds);
  for (const DeviceWork& work : report.device_work) {
    if (!work.failure.empty()) line += fmt::format(", after {} failed", work.id);
  }
  if (const Index mended = report.repaired_samples + report.clipped_samples; mended > 0) {
    line += fmt::format(", {} samples repaired", mended);
  }
  if (report.clipped_voxels > 0) line += fmt::format(", {} voxels clipped", report.clipped_voxels);
  return line;
}

std::string to_json(const ReconReport& report) {
  Json device_work = Json::array();
  for (const DeviceWork& work : report.device_work) {
    device_work.push_back({{"id", work.id}, {"batches", work.batches}, {"failure", work.failure}});
  }
  return text_of({{"version", version()},
                  {"output", report.output.string()},
                  {"shape", report.shape},
                  {"type", name_of(report.type)},
                  {"unit", report.unit},
                  {"range", report.range ? Json{report.range->low, report.range->high} : Json()},
                  {"method", report.method},
                  {"center", report.center},
                  {"center_estimate", json_of(report.center_estimate)},
                  {"devices", report.devices},
                  {"device_work", device_work},
                  {"facts", json_of(report.facts)},
                  {"warnings", report.warnings},
                  {"dead_pixels", report.dead_pixels},
                  {"repaired_samples", report.repaired_samples},
                  {"clipped_samples", report.clipped_samples},
                  {"clipped_voxels", report.clipped_voxels},
                  {"seconds", report.seconds},
                  {"stages", json_of(report.stages)},
                  {"bottleneck", report.bottleneck}},
                 2);
}

std::string summary(const CenterReport& report) {
  if (report.estimate) return fmt::format("{}, {:.2f} s", text_of(*report.estimate), report.seconds);
  return fmt::format("{}: {} centres from {} to {}, {:.2f} s", report.contact_sheet.string(), report.candidates.size(),
                     report.candidates.front(), report.candidates.back(), report.seconds);
}

std::string to_json(const CenterReport& report) {
  return text_of({{"version", version()},
                  {"center", report.estimate ? Json(report.estimate->column) : Json()},
                  {"center_estimate", json_of(report.estimate)},
                  {"candidates", report.candidates},
                  {"contact_sheet", report.contact_sheet.string()},
                  {"facts", json_of(report.facts)},
                  {"warnings", report.warnings},
                  {"seconds", report.seconds}},
                 2);
}

std::string summary(const RegisterReport& report) {
  std::string line = report.output.empty() ? "" : report.output.string() + ": ";
  line += fmt::format("{} frames, {} on {}, {:.2f} s", report.shape[0], name_of(report.recipe),
                      fmt::join(report.devices, "+"), report.seconds);
  if (report.flagged_frames > 0) line += fmt::format(", {} flagged", report.flagged_frames);
  if (report.repaired_pixels > 0) line += fmt::format(", {} pixels repaired", report.repaired_pixels);
  return line;
}

std::string to_json(const RegisterReport& report) {
  return text_of({{"version", version()},
                  {"output", report.output.string()},
                  {"shape", report.shape},
                  {"scan_shape", report.scan ? Json{report.scan->rows, report.scan->columns} : Json()},
                  {"recipe", name_of(report.recipe)},
                  {"flagged_frames", report.flagged_frames},
                  {"repaired_pixels", report.repaired_pixels},
                  {"devices", report.devices},
                  {"facts", json_of(report.facts)},
                  {"warnings", report.warnings},
                  {"seconds", report.seconds},
                  {"stages", json_of(report.stages)}},
                 2);
}

std::string summary(const HogReport& report) {
  const std::string made =
      report.detections ? counted(*report.detections, "detection") : counted(report.regions, "region");
  std::string line = fmt::format("{}: {} in {}, on {}, {:.2f} s", report.output.string(), made,
                                 counted(report.images, "image"), fmt::join(report.devices, "+"), report.seconds);
  if (report.resized_regions > 0) line += fmt::format(", {} resized", report.resized_regions);
  return line;
}

std::string to_json(const HogReport& report) {
  return text_of({{"version", version()},
                  {"output", report.output.string()},
                  {"images", report.images},
                  {"regions", report.regions},
                  {"resized_regions", report.resized_regions},
                  {"detections", report.detections ? Json(*report.detections) : Json()},
                  {"length", report.length},
                  {"setup", Json::parse(to_json(report.setup))},
                  {"devices", report.devices},
                  {"facts", json_of(report.facts)},
                  {"warnings", report.warnings},
                  {"seconds", report.seconds},
                  {"stages", json_of(report.stages)}},
                 2);
}

std::string summary(const FrameSimulationReport& report) {
  return fmt::format("{}: {} uint16, with the true shifts in {}, in {:.2f} s", report.output.string(),
                     shape_text(report.shape), report.truth.string(), report.seconds);
}

std::string to_json(const FrameSimulationReport& report) {
  return text_of({{"version", version()},
                  {"output", report.output.string()},
                  {"truth", report.truth.string()},
                  {"shape", report.shape},
                  {"seconds", report.seconds}},
                 2);
}

}  // namespace raymill
