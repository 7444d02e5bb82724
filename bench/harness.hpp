#pragma once

#include <benchmark/benchmark.h>

#include <string>

#include "device/device.hpp"
#include "raymill/engine.hpp"

namespace raymill::bench {

/// Where a benchmark's arrays lie, and which device works on them.
struct Place {
  std::string name;
  std::string memory;
  std::string device;
};

inline std::vector<Place> places() {
  return {{"gpu", "cuda:0", "cuda:0"}, {"host", "cpu", "cuda:0"}, {"both", "cpu", "cuda:0,cpu"}, {"cpu", "cpu", "cpu"}};
}

/// Times warm calls of the public API on noise, and reports milliseconds a slice. `job` states the geometry.
void time_reconstruction(benchmark::State& state, const Place& place, const Shape& projections, ReconJob job);

}  // namespace raymill::bench
