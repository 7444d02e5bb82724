#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <random>

#include "core/view.hpp"
#include "device/pool.hpp"
#include "raymill/error.hpp"

namespace raymill::bench {

OwnedArray::OwnedArray(Device& device, const Shape& shape)
    : memory(device.allocate(count_of(shape) * Index{sizeof(float)})),
      array{.data = memory.get(), .shape = shape, .gpu = device.gpu()} {}

void fill_with_noise(Device& device, const Array& array) {
  const auto [views, rows, columns] = array.shape;
  std::vector<float> noise(rows * columns + views);
  std::minstd_rand random(1);
  std::ranges::generate(noise, [&] { return std::uniform_real_distribution<float>()(random); });
  device.lease_queue()->copy({.data = noise.data(), .shape = array.shape, .strides = {1, columns, 1}}, array);
}

void time_calls(benchmark::State& state, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> milliseconds;
  const auto time_one = [&] {
    const auto start = Clock::now();
    call();
    milliseconds.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  };
  call();
  const auto enough = Clock::now() + std::chrono::milliseconds(100);
  while (state.KeepRunning()) time_one();
  while (Clock::now() < enough) time_one();
  std::ranges::sort(milliseconds);
  state.counters["median_ms"] = milliseconds[(milliseconds.size() - 1) / 2];
}

void time_reconstruction(benchmark::State& state, const Place& place, const Shape& projections, ReconJob job) try {
  DevicePool pool;
  const auto memory = pool.open({.names = place.memory, .opencl = true}).devices.front();
  const Engine engine;
  const OwnedArray input(*memory, projections);
  fill_with_noise(*memory, input.array);
  job.scan.values = Values::line_integrals;
  job.run.devices = place.device;

  job.dry_run = true;
  const OwnedArray volume(*memory, engine.reconstruct({input.array}, {}, job).shape);
  job.dry_run = false;
  ReconReport report;
  time_calls(state, [&] { report = engine.reconstruct({input.array}, volume.array, job); });

  using benchmark::Counter;
  state.counters["a_slice"] = Counter(double(report.shape[0]), Counter::kIsIterationInvariantRate | Counter::kInvert);
  for (const StageTime& stage : report.stages) {
    if (stage.name == report.bottleneck) state.counters[stage.name + "_ms"] = 1e3 * stage.seconds;
  }
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

}  // namespace raymill::bench
