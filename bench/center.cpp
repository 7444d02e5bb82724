// The search for the centre of a scan in a file.
#include <fmt/core.h>

#include <cmath>
#include <iomanip>

#include "harness.hpp"
#include "raymill/error.hpp"

namespace raymill::bench {
namespace {

void time_center(benchmark::State& state, const CenterJob& job, double truth) try {
  const Engine engine;
  double found = 0;
  time_calls(state, [&] { found = engine.find_center(job).estimate.value_or(CenterEstimate{}).column; });
  if (std::abs(found - truth) > 0.5) state.SkipWithError(fmt::format("found {}, not {}", found, truth).c_str());
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

}  // namespace

void request_center(const Place& place, std::istream& words) {
  const auto truth = next<double>(words);
  std::string path;
  words >> std::quoted(path);
  const CenterJob job{.recon = {.scan = {.input = path}, .run = {.devices = place.device}}};
  benchmark::RegisterBenchmark("center", time_center, job, truth);
}

}  // namespace raymill::bench
