// Cone beam through the public API, named cone/PLACE/VOXELS_FROM_VIEWSxPIXELS/VARIANT. One voxel on the axis is
// PIXELS / VOXELS pixels wide, and the source is four volume widths away, or two for `wide`.
#include <fmt/core.h>

#include "harness.hpp"

namespace raymill::bench {

ReconJob cone_job(Index voxels, Index pixels, std::string_view variant) {
  const auto side = double(voxels);
  const Index slices = variant == "fan" ? 1 : variant == "thin" ? 5 : voxels;
  ReconJob job{
      .scan = {.angles = AngleSpan{0, variant == "short" ? 200.0 : 360.0}, .pixel_size = 1.5 * side / double(pixels)},
      .center = double(pixels - 1) / 2,
      .cone = {.grid = {.size = {{voxels, slices, voxels}}, .spacing = {{1, 1, 1}}}},
      .precision = variant.ends_with("high") ? Precision::high : Precision::standard};
  job.scan.circle.source_distance = (variant == "wide" ? 2 : 4) * side;
  job.scan.circle.detector_distance = 1.5 * *job.scan.circle.source_distance;
  if (variant.starts_with("tilted")) job.scan.circle.roll = job.scan.circle.tilt = 1;
  return job;
}

namespace {

void add(const Place& place, Index voxels, Index views, Index pixels, std::string_view variant = "upright") {
  const std::string name = fmt::format("cone/{}/{}_from_{}x{}/{}", place.name, voxels, views, pixels, variant);
  benchmark::RegisterBenchmark(name.c_str(), time_reconstruction, place,
                               Shape{views, variant == "fan" ? 1 : pixels, pixels}, cone_job(voxels, pixels, variant))
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : reconstruction_places()) {
    const Index large = place.device == "cpu" ? 512 : 1024;
    for (const std::string_view variant : {"upright", "tilted", "short", "high"}) {
      add(place, large, place.device == "cpu" ? 256 : 1024, large, variant);
    }
    add(place, 128, 180, 128);
    add(place, 2048, 1440, 2048, "fan");
    if (place.device == "cpu") continue;
    add(place, 777, 901, 1400);
    add(place, 1300, 720, 500);
    add(place, 300, 720, 1500);
    add(place, 1024, 1024, 1024, "wide");
    add(place, 1024, 1024, 1024, "tilted_high");
    add(place, 2048, 1440, 2048, "thin");
  }
  return true;
}();

}  // namespace
}  // namespace raymill::bench
