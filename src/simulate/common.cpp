#include "simulate/common.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "raymill/shell.hpp"

namespace raymill {

std::string simulation_provenance(std::string_view options) {
  return fmt::format(R"({{"program":"raymill","version":"{}","options":{}}})", RAYMILL_VERSION, options);
}

void announce_simulation(const Sink& projections, const Control& control) {
  if (!control.on_plan) return;
  const Shape shape = projections.shape();
  control.on_plan(fmt::format("simulating {} views of {} rows and {} columns, {} of {}", shape[0], shape[1], shape[2],
                              bytes_text(count_of(shape) * bytes_of(projections.type())), name_of(projections.type())));
}

std::string summary(const SimulationReport& report) {
  std::string text = fmt::format("{}: {} {}", report.output.string(), shape_text(report.shape), name_of(report.type));
  if (report.center) text += fmt::format(", centre {}", *report.center);
  if (report.scale) text += fmt::format(", scale {:.4g} mm", *report.scale);
  text += fmt::format(", skull {:.4g} {}, in {:.2f} s", report.skull, report.unit, report.seconds);
  if (report.recon.empty()) return text;
  text += "\nTo reconstruct it: raymill recon";
  for (const std::string& word : report.recon) text += ' ' + shell_word(word);
  return text + " -o volume.mha";
}

std::string to_json(const SimulationReport& report) {
  using Json = nlohmann::ordered_json;
  Json object{{"version", RAYMILL_VERSION}, {"output", report.output.string()},
              {"shape", report.shape},      {"type", name_of(report.type)},
              {"skull", report.skull},      {"unit", report.unit},
              {"seconds", report.seconds}};
  if (report.center) object["center"] = *report.center;
  if (report.scale) object["scale"] = *report.scale;
  if (!report.recon.empty()) object["recon"] = report.recon;
  return object.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace raymill
