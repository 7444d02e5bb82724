// Frames of uint16 against one base, named register/PLACE/RECIPE/SIDExFRAMES. `hot` is `precise` with pixels to repair.
#include "raymill/registration.hpp"

#include <fmt/core.h>

#include <random>

#include "core/view.hpp"
#include "device/pool.hpp"
#include "harness.hpp"
#include "raymill/error.hpp"

namespace raymill::bench {
namespace {

void time_registration(benchmark::State& state, const Place& place, Recipe recipe, bool hot, const Shape& shape) try {
  constexpr Index kinds = 8;  // Shifts over an eighth of the side would be checked on the host.
  const auto [frames, rows, columns] = shape;
  // Each frame is a window on one field of noise, a row below the one before.
  std::vector<std::uint16_t> field((rows + kinds) * columns);
  std::minstd_rand random(1);
  std::ranges::generate(field, [&] { return 1000 + random() % 1000; });
  std::vector<std::uint16_t> base(field.begin() + kinds / 2 * columns, field.end());
  for (Index at = 0; hot && at < rows * columns; at += 2111) base[at] = 65535;

  DevicePool pool;
  const auto memory = pool.open({.names = place.memory}).devices.front();
  const Buffer buffer = memory->allocate(count_of(shape) * 2);
  const Array input{.data = buffer.get(), .type = DataType::uint16, .shape = shape, .gpu = memory->gpu()};
  const auto part = [&](Index first, Index count) {
    return crop(input, {Range{first, first + count}, {0, shape[1]}, {0, shape[2]}});
  };
  const Array first = part(0, std::min(kinds, frames));
  memory->lease_queue()->copy({field.data(), DataType::uint16, first.shape, {columns, columns, 1}}, first);
  for (Index done = kinds; done < frames; done *= 2) {
    memory->lease_queue()->copy(part(0, std::min(done, frames - done)), part(done, std::min(done, frames - done)));
  }

  Registrar registrar(Engine(), {{base.data(), DataType::uint16, {1, rows, columns}}}, {recipe},
                      {.devices = place.device});
  std::vector<FrameShift> shifts(frames);
  time_calls(state, [&] { registrar.measure(input, shifts); });
  if (!(std::abs(shifts[0].dy - kinds / 2) < 0.05)) state.SkipWithError("the shift is wrong");
  state.counters["frames"] = benchmark::Counter(double(frames), benchmark::Counter::kIsIterationInvariantRate);
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

void add(const Place& place, Recipe recipe, bool hot, Index side, Index frames) {
  const std::string name = fmt::format("register/{}/{}/{}x{}", place.name, hot ? "hot" : name_of(recipe), side, frames);
  benchmark::RegisterBenchmark(name.c_str(), time_registration, place, recipe, hot, Shape{frames, side, side})
      ->MeasureProcessCPUTime()
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

[[maybe_unused]] const bool registered = [] {
  for (const Place& place : places()) {
    const Index frames = place.device == "cpu" ? 512 : 16384;
    for (const Recipe recipe : {Recipe::fast, Recipe::precise}) {
      add(place, recipe, false, 256, frames);
      add(place, recipe, false, 256, 1);
    }
    add(place, Recipe::precise, true, 256, frames);
    add(place, Recipe::precise, false, 512, frames / 8);
    add(place, Recipe::precise, false, 2048, frames / 128);
  }
  return true;
}();

}  // namespace

void request_registration(const Place& place, std::istream& words) {
  const auto recipe = next<std::string>(words);
  const auto side = next<Index>(words);
  add(place, recipe == "fast" ? Recipe::fast : Recipe::precise, recipe == "hot", side, next<Index>(words));
}

}  // namespace raymill::bench
