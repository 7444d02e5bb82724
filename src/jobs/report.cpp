// A finished job, for people and as JSON.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "jobs/provenance.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string_view version() { return RAYMILL_VERSION; }

std::string provenance_of(const ReconJob& job) {
  return text_of({{"program", "raymill"}, {"version", version()}, {"options", Json::parse(to_json(job))}}, -1);
}

std::string summary(const ReconReport& report) {
  std::string line = report.output.empty() ? "" : report.output.string() + ": ";
  line += fmt::format("{} {} in {}", shape_text(report.shape), name_of(report.type), report.unit);
  if (report.range) line += fmt::format(" from {:.4g} to {:.4g}", report.range->low, report.range->high);
  if (report.devices.empty()) return line + fmt::format(", {}; dry run, nothing written", report.method);
  line += fmt::format(", {} on {}, {:.2f} s", report.method, fmt::join(report.devices, "+"), report.seconds);
  if (const Index mended = report.repaired_samples + report.clipped_samples; mended > 0) {
    line += fmt::format(", {} samples repaired", mended);
  }
  if (report.clipped_voxels > 0) line += fmt::format(", {} voxels clipped", report.clipped_voxels);
  return line;
}

std::string to_json(const ReconReport& report) {
  Json facts = Json::array();
  for (const Fact& fact : report.facts) {
    facts.push_back({{"name", fact.name}, {"value", fact.value}, {"origin", fact.origin}});
  }
  Json stages = Json::array();
  for (const StageTime& stage : report.stages) {
    stages.push_back(
        {{"name", stage.name}, {"seconds", stage.seconds}, {"threads", stage.threads}, {"bytes", stage.bytes}});
  }
  return text_of({{"version", version()},
                  {"output", report.output.string()},
                  {"shape", report.shape},
                  {"type", name_of(report.type)},
                  {"unit", report.unit},
                  {"range", report.range ? Json{report.range->low, report.range->high} : Json()},
                  {"method", report.method},
                  {"devices", report.devices},
                  {"facts", facts},
                  {"warnings", report.warnings},
                  {"dead_pixels", report.dead_pixels},
                  {"repaired_samples", report.repaired_samples},
                  {"clipped_samples", report.clipped_samples},
                  {"clipped_voxels", report.clipped_voxels},
                  {"seconds", report.seconds},
                  {"stages", stages},
                  {"bottleneck", report.bottleneck}},
                 2);
}

}  // namespace raymill
