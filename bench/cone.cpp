// Cone beam through the public API, named cone/PLACE/VOXELS_FROM_VIEWSxPIXELS/VARIANT. One voxel on the axis is
// PIXELS / VOXELS pixels wide, and the source is four volume widths away, or two for `wide`. `close` is a cone of
// 60 degrees, whose volume and detector are 5/9 as high as wide.
#include <fmt/core.h>

#include "harness.hpp"

namespace raymill::bench {
namespace {

Index height_of(Index width, std::string_view variant) {
  return variant == "fan" ? 1 : variant.starts_with("close") ? width * 5 / 9 : width;
}

}  // namespace

Shape cone_views(Index views, Index pixels, std::string_view variant) {
  return {views, height_of(pixels, variant), pixels};
}

ReconJob cone_job(Index voxels, Index pixels, std::string_view variant) {
  const auto side = double(voxels);
  const Index slices = variant == "thin" ? 5 : height_of(voxels, variant);
  ReconJob job{
      .scan = {.angles = AngleSpan{0, variant == "short" ? 200.0 : 360.0}, .pixel_size = 1.5 * side / double(pixels)},
      .center = double(pixels - 1) / 2,
      .cone = {.grid = {.size = {{voxels, slices, voxels}}, .spacing = {{1, 1, 1}}}},
      .precision = variant.ends_with("high") ? Precision::high : Precision::standard};
  job.scan.circle.source_distance = (variant.starts_with("close") ? 6.0 / 7 : variant == "wide" ? 2 : 4) * side;
  job.scan.circle.detector_distance = 1.5 * *job.scan.circle.source_distance;
  job.cone.as_rtk = variant == "unbinned";
  if (variant.starts_with("tilted")) job.scan.circle.roll = job.scan.circle.tilt = 1;
  return job;
}

namespace {

void add(const Place& place, Index voxels, Index views, Index pixels, std::string_view variant = "upright") {
  const std::string name = fmt::format("cone/{}/{}_from_{}x{}/{}", place.name, voxels, views, pixels, variant);
  benchmark::RegisterBenchmark(name.c_str(), time_reconstruction, place, cone_views(views, pixels, variant),
                               cone_job(voxels, pixels, variant))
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
    add(place, 341, 720, 1024, "unbinned");
    add(place, 1024, 1024, 1024, "wide");
    add(place, 1000, 901, 1400, "close");
    add(place, 1024, 1024, 1024, "tilted_high");
    add(place, 2048, 1440, 2048, "thin");
  }
  return true;
}();

}  // namespace
}  // namespace raymill::bench
