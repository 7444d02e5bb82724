// Parallel beam through the public API, named parallel/PLACE/METHOD/COLUMNSxVIEWSxSLICES.
#include <fmt/core.h>

#include "harness.hpp"
#include "raymill/options.hpp"

namespace raymill::bench {
namespace {

void add(const Place& place, Method method, Index columns, Index views, Index slices, Precision precision = {}) {
  ReconJob job{
      .scan = {.angles = AngleSpan{}}, .center = double(columns) / 2 + 3.3, .method = method, .precision = precision};
  const std::string name = fmt::format("parallel/{}/{}/{}x{}x{}{}", place.name, name_of(method), columns, views, slices,
                                       precision == Precision::high ? "/high" : "");
  benchmark::RegisterBenchmark(name.c_str(), time_reconstruction, place, Shape{views, slices, columns}, job)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : reconstruction_places()) {
    const Index many = place.device == "cpu" ? 32 : 256;
    for (const Method method : {Method::fourier, Method::direct}) {
      add(place, method, 2048, 2048, many);
      add(place, method, 2048, 2048, many / 4, Precision::high);
      add(place, method, 2048, 2048, 1);
      add(place, method, 2048, 2048, 3);
      add(place, method, 2048, 66, many);  // Where `auto` changes method.
      add(place, method, 512, 512, 1);
      add(place, method, 777, 901, many + 7);
      add(place, method, 2560, 1801, many / 2);
      add(place, method, 4096, 4096, many / 4);
      add(place, method, 5000, 3000, many / 4);
    }
  }
  return true;
}();

}  // namespace
}  // namespace raymill::bench
