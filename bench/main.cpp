// Runs the listed cases as any Google Benchmark program does. With --requests it instead runs a case of any size for
// each line of standard input, which is how bench/suite uses it:
//
//   parallel  PLACE fourier|direct COLUMNS VIEWS SLICES default|high
//   steps     PLACE STEP COLUMNS VIEWS ROWS
//   center    PLACE TRUTH "FILE"
//   cone      PLACE VARIANT VOXELS VIEWS PIXELS
//   project   PLACE forward|back parallel|VARIANT SIDE VIEWS ROWS
//   register  PLACE fast|precise|hot SIDE FRAMES
//   hog       PLACE score|each|describe|detect WIDTH HEIGHT WINDOW_W WINDOW_H BLOCK CELL BINS CHANNELS VECTORS THREADS
//   IMAGES
#include <iostream>
#include <map>
#include <sstream>

#include "device/pool.hpp"
#include "harness.hpp"

namespace raymill::bench {
namespace {

void request_cone(const Place& place, std::istream& words) {
  const auto variant = next<std::string>(words);
  const auto [voxels, views, pixels] = Shape{next<Index>(words), next<Index>(words), next<Index>(words)};
  benchmark::RegisterBenchmark("cone", time_reconstruction, place, cone_views(views, pixels, variant),
                               cone_job(voxels, pixels, variant));
}

void serve_requests() {
  const std::map<std::string, void (*)(const Place&, std::istream&)> families{
      {"parallel", request_parallel}, {"steps", request_steps},           {"cone", request_cone},
      {"project", request_projector}, {"register", request_registration}, {"hog", request_hog},
      {"center", request_center}};
  std::map<std::string, Place> named_places;
  for (const Place& place : reconstruction_places()) named_places[place.name] = place;
  DevicePool open_devices;  // Spares each case the start of its driver.
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    words.exceptions(std::ios::failbit);
    const auto request = families.at(next<std::string>(words));
    const Place& place = named_places.at(next<std::string>(words));
    std::ignore = open_devices.open({.names = place.device, .opencl = true});
    benchmark::ClearRegisteredBenchmarks();
    request(place, words);
    benchmark::JSONReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    std::cout.flush();
  }
}

}  // namespace
}  // namespace raymill::bench

int main(int count, char** arguments) try {
  benchmark::Initialize(&count, arguments);
  if (count == 2 && std::string_view(arguments[1]) == "--requests") {
    raymill::bench::serve_requests();
    return 0;
  }
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
