#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <istream>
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

/// Those and OpenCL's, for jobs that have its kernels.
inline std::vector<Place> reconstruction_places() {
  std::vector<Place> all = places();
  all.push_back({"opencl", "opencl:0", "opencl:0"});
  all.push_back({"opencl-host", "cpu", "opencl:0"});
  return all;
}

struct OwnedArray {
  OwnedArray(Device& device, const Shape& shape);

  Buffer memory;
  Array array;
};

/// Each frame is a different window on one run of noise.
void fill_with_noise(Device& device, const Array& array);

/// The geometry that cone.cpp describes.
ReconJob cone_job(Index voxels, Index pixels, std::string_view variant);
Shape cone_views(Index views, Index pixels, std::string_view variant);

/// Calls once to warm up, and then for `state` and at least a tenth of a second. Adds the counter `median_ms`.
void time_calls(benchmark::State& state, const std::function<void()>& call);

/// Times warm calls of the public API on noise, and reports milliseconds a slice. `job` states the geometry.
void time_reconstruction(benchmark::State& state, const Place& place, const Shape& projections, ReconJob job);

// Each registers one case from the words that follow the place in a request. See main.cpp.
void request_parallel(const Place& place, std::istream& words);
void request_steps(const Place& place, std::istream& words);
void request_center(const Place& place, std::istream& words);
void request_projector(const Place& place, std::istream& words);
void request_registration(const Place& place, std::istream& words);
void request_hog(const Place& place, std::istream& words);

template <class T>
T next(std::istream& words) {
  T value{};
  words >> value;
  return value;
}

}  // namespace raymill::bench
