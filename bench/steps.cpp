// Each step and all together, named steps/PLACE/STEP/COLUMNSxVIEWSxROWS. A step costs what it adds to `none`.
#include <fmt/core.h>

#include "harness.hpp"

namespace raymill::bench {
namespace {

void add(const Place& place, std::string_view step, const StepOptions& steps, const Shape& shape) {
  // With a delta / beta of 100, Paganin's length is 44 pixels and its halo 57 rows.
  const ReconJob job{.scan = {.angles = AngleSpan{}, .pixel_size = 1e-3, .energy = 20, .distance = 100},
                     .center = double(shape[2]) / 2 + 3.3,
                     .steps = steps};
  const std::string name = fmt::format("steps/{}/{}/{}x{}x{}", place.name, step, shape[2], shape[0], shape[1]);
  benchmark::RegisterBenchmark(name.c_str(), time_reconstruction, place, shape, job)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : places()) {
    const Shape shape{2048, place.device == "cpu" ? 32 : 256, 2048};
    add(place, "none", {}, shape);
    add(place, "zingers", {.zingers = 0.04}, shape);
    for (const Stripes method : {Stripes::vo, Stripes::sorting, Stripes::wavelet, Stripes::double_flat}) {
      add(place, name_of(method), {.stripes = method}, shape);
    }
    add(place, "paganin", {.delta_beta = 100}, shape);
    add(place, "polynomial", {.polynomial = {0, 1, 0.1, 0.01}}, shape);
    add(place, "bin", {.bin = 2}, shape);
    add(place, "all", {.zingers = 0.04, .stripes = Stripes::vo, .delta_beta = 100}, shape);
    add(place, "vo", {.stripes = Stripes::vo}, {6000, shape[1] / 4, 2560});  // Too many views for one block's sort.
  }
  return true;
}();

}  // namespace
}  // namespace raymill::bench
