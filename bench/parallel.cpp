// Parallel beam through the public API, named parallel/PLACE/METHOD/COLUMNSxVIEWSxSLICES, and
// one_slice/DEVICE/COLUMNS/INPUT.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "harness.hpp"
#include "raymill/error.hpp"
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

/// As a viewer or a Python loop calls: one slice in ordinary memory, a list of angles, and a new centre every time.
void time_one_slice(benchmark::State& state, const std::string& device, Index size, bool from_counts) try {
  std::vector<double> angles(size);
  for (Index view = 0; view < size; ++view) angles[view] = 180 * double(view) / double(size);
  std::vector<std::uint16_t> counts(size * size);
  std::ranges::generate(counts, [random = std::minstd_rand()]() mutable { return 3000 + random() % 3000; });
  const std::vector<float> floats(counts.begin(), counts.end());
  const std::vector<std::uint16_t> flats(20 * size, 9000);
  const std::vector<std::uint16_t> darks(10 * size, 100);
  const auto frames = [&](const std::vector<std::uint16_t>& values) {
    return ConstArray{values.data(), DataType::uint16, {std::ssize(values) / size, 1, size}};
  };
  const ScanArrays scan = from_counts ? ScanArrays{frames(counts), frames(flats), frames(darks)}
                                      : ScanArrays{{.data = floats.data(), .shape = {size, 1, size}}};
  ReconJob job{.scan = {.angles = angles, .values = from_counts ? Values::counts : Values::line_integrals},
               .run = {.devices = device}};

  const Engine engine;
  std::vector<float> slice(size * size);
  auto call = [&, number = 0]() mutable {
    job.center = double(size) / 2 + 0.01 * (number++ % 100);
    return engine.reconstruct(scan, {.data = slice.data(), .shape = {1, size, size}}, job);
  };
  time_calls(state, call);
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

void add_one_slice(const std::string& device, Index size, bool from_counts) {
  const std::string name = fmt::format("one_slice/{}/{}/{}", device, size, from_counts ? "counts" : "line_integrals");
  benchmark::RegisterBenchmark(name.c_str(), time_one_slice, device, size, from_counts)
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
      add(place, method, 2048, 2048, many / 4);
      add(place, method, 2048, 90, many);
      add(place, method, 2048, 6000, many / 2);
      add(place, method, 2048, 66, many);  // Where `auto` changes method.
      add(place, method, 512, 512, 1);
      add(place, method, 777, 901, many + 7);
      add(place, method, 2560, 1801, many / 2);
      add(place, method, 4096, 4096, many / 4);
      add(place, method, 5000, 3000, many / 4);
    }
  }
  for (const char* device : {"cuda", "cpu"}) {
    for (const Index size : {512, 2048}) {
      for (const bool from_counts : {false, true}) add_one_slice(device, size, from_counts);
    }
  }
  return true;
}();

}  // namespace

void request_parallel(const Place& place, std::istream& words) {
  const Method method = next<std::string>(words) == "direct" ? Method::direct : Method::fourier;
  const auto [columns, views, slices] = Shape{next<Index>(words), next<Index>(words), next<Index>(words)};
  add(place, method, columns, views, slices,
      next<std::string>(words) == "high" ? Precision::high : Precision::standard);
}

}  // namespace raymill::bench
