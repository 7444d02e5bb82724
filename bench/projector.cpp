// The projector through the public API, named project/DIRECTION/PLACE/GEOMETRY/VARIANT. The cone beam is that of
// cone.cpp.
#include "raymill/projector.hpp"

#include <fmt/core.h>

#include "core/box.hpp"
#include "device/pool.hpp"
#include "harness.hpp"

namespace raymill::bench {
namespace {

void time_projector(benchmark::State& state, const Place& place, bool forward, const Shape& shape, ReconJob job) try {
  DevicePool pool;
  const auto memory = pool.open({place.memory}).devices.front();
  job.run.devices = place.device;
  const Projector projector(Engine(), shape, job);
  const OwnedArray volume(*memory, projector.volume_shape());
  const OwnedArray views(*memory, shape);
  fill_with_noise(*memory, forward ? volume.array : views.array);
  const auto apply = [&] {
    forward ? projector.forward(volume.array, views.array) : projector.back(views.array, volume.array);
  };
  time_calls(state, apply);

  using benchmark::Counter;
  state.counters["a_slice"] =
      Counter(double(volume.array.shape[0]), Counter::kIsIterationInvariantRate | Counter::kInvert);
  state.counters["updates"] =
      Counter(double(count_of(volume.array.shape) * shape[0]), Counter::kIsIterationInvariantRate);
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

void add(const Place& place, const std::string& name, const Shape& shape, const ReconJob& job) {
  for (const bool forward : {true, false}) {
    benchmark::RegisterBenchmark(
        fmt::format("project/{}/{}/{}", forward ? "forward" : "back", place.name, name).c_str(), time_projector, place,
        forward, shape, job)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
}

void add_parallel(const Place& place, Index slices, Index side, Precision precision = Precision::standard) {
  add(place, fmt::format("parallel/{}x{}/{}", slices, side, precision == Precision::high ? "high" : "default"),
      {side, slices, side}, {.scan = {.angles = AngleSpan{0, 180}}, .precision = precision});
}

void add_cone(const Place& place, Index voxels, Index views, Index pixels, std::string_view variant = "upright") {
  add(place, fmt::format("cone/{}_from_{}x{}/{}", voxels, views, pixels, variant),
      {views, variant == "fan" ? 1 : pixels, pixels}, cone_job(voxels, pixels, variant));
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : places()) {
    const Index scale = place.device == "cpu" ? 1 : 4;
    add_parallel(place, 64, 512 * scale);
    add_parallel(place, 64, 512 * scale, Precision::high);
    add_parallel(place, 1, 512 * scale);
    add_parallel(place, 1, 128 * scale);
    for (const std::string_view variant : {"upright", "tilted"})
      add_cone(place, 256 * scale, 256 * scale, 256 * scale, variant);
    add_cone(place, 128 * scale, 128 * scale, 128 * scale, "tilted");
    add_cone(place, 512 * scale, 360 * scale, 512 * scale, "fan");
    add_cone(place, 128 * scale, 90 * scale, 256 * scale);
    add_cone(place, 256 * scale, 90 * scale, 128 * scale);
  }
  return true;
}();

}  // namespace

void request_projector(const Place& place, std::istream& words) {
  const bool forward = next<std::string>(words) == "forward";
  const auto variant = next<std::string>(words);
  const auto [side, views, rows] = Shape{next<Index>(words), next<Index>(words), next<Index>(words)};
  const ReconJob job =
      variant == "parallel" ? ReconJob{.scan = {.angles = AngleSpan{}}} : cone_job(side, side, variant);
  benchmark::RegisterBenchmark("project", time_projector, place, forward, Shape{views, rows, side}, job);
}

}  // namespace raymill::bench
