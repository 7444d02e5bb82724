// Each step and all together, named steps/PLACE/STEP/COLUMNSxVIEWSxROWS. A step costs what it adds to `none`.
#include <fmt/core.h>

#include <map>

#include "harness.hpp"

namespace raymill::bench {
namespace {

std::map<std::string, StepOptions> named_steps() {
  return {{"none", {}},
          {"zingers", {.zingers = 0.04}},
          {"vo", {.stripes = Stripes::vo}},
          {"sorting", {.stripes = Stripes::sorting}},
          {"wavelet", {.stripes = Stripes::wavelet}},
          {"double-flat", {.stripes = Stripes::double_flat}},
          {"paganin", {.delta_beta = 100}},
          {"polynomial", {.polynomial = {0, 1, 0.1, 0.01}}},
          {"bin", {.bin = 2}},
          {"all", {.zingers = 0.04, .stripes = Stripes::vo, .delta_beta = 100}}};
}

void add(const Place& place, const std::string& step, const Shape& shape) {
  // With a delta / beta of 100, Paganin's length is 44 pixels and its halo 57 rows.
  const ReconJob job{.scan = {.angles = AngleSpan{}, .pixel_size = 1e-3, .energy = 20, .distance = 100},
                     .center = double(shape[2]) / 2 + 3.3,
                     .steps = named_steps().at(step)};
  const std::string name = fmt::format("steps/{}/{}/{}x{}x{}", place.name, step, shape[2], shape[0], shape[1]);
  benchmark::RegisterBenchmark(name.c_str(), time_reconstruction, place, shape, job)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : places()) {
    const Shape shape{2048, place.device == "cpu" ? 32 : 256, 2048};
    for (const auto& [step, options] : named_steps()) add(place, step, shape);
    add(place, "vo", {6000, shape[1] / 4, 2560});  // Too many views for one block's sort.
  }
  return true;
}();

}  // namespace

void request_steps(const Place& place, std::istream& words) {
  const auto step = next<std::string>(words);
  const auto [columns, views, rows] = Shape{next<Index>(words), next<Index>(words), next<Index>(words)};
  add(place, step, {views, rows, columns});
}

}  // namespace raymill::bench
