// HOG on textured images, named hog/PLACE/CASE. Every region of a batch is an image of its own.
#include <unistd.h>

#include <fstream>
#include <map>
#include <thread>

#include "core/view.hpp"
#include "device/pool.hpp"
#include "harness.hpp"
#include "hog/oracle.hpp"
#include "raymill/error.hpp"

namespace raymill::bench {
namespace {

enum class Call : std::uint8_t { batch, each, describe, detect };

struct Case {
  std::string name;
  Call call = Call::batch;
  PixelSize image{256, 256};
  Index channels = 1;
  HogOptions options{HogPreset::opencv_cuda, {{256, 256}}};
  Index threads = 1;
  Index vectors = 1;  ///< More than one make an RBF model.
  Index count = 0;    ///< Of images, or 0 for enough to keep the device busy.
};

Hog make_hog(const Case& work, const Place& place) {
  const Engine engine;
  const Index length = Hog(engine, work.options, {}, {.devices = "cpu"}).length();
  const auto path = std::filesystem::temp_directory_path() / ("raymill-bench-" + std::to_string(getpid()));
  std::ofstream(path) << test::model_text(test::random_vectors(work.vectors, length, 0.05, false),
                                          work.vectors == 1 ? "type: LINEAR" : "type: RBF, gamma: 0.01");
  const Hog hog(engine, work.options, path, {.devices = place.device});
  std::filesystem::remove(path);
  return hog;
}

void time_hog(benchmark::State& state, const Place& place, const Case& work) try {
  const test::Pixels picture = test::textured(work.image.width, work.image.height, work.channels, 1);
  const Index bytes = std::ssize(picture.values);
  const Index total = place.device == "cpu" || work.call != Call::batch ? Index{128} << 20 : Index{2} << 30;
  const Index count = work.call == Call::detect ? 1 : work.count > 0 ? work.count : total / bytes;
  DevicePool pool;
  const auto memory = pool.open({.names = place.memory}).devices.front();
  const Buffer buffer = memory->allocate(count * bytes);
  const Array all{.data = buffer.get(), .type = DataType::uint8, .shape = {count, 1, bytes}, .gpu = memory->gpu()};
  const auto part = [&](Index first, Index size) {
    return crop(all, {Range{first, first + size}, {0, 1}, {0, bytes}});
  };
  memory->lease_queue()->copy({picture.values.data(), DataType::uint8, {1, 1, bytes}}, part(0, 1));
  for (Index done = 1; done < count; done *= 2) {
    memory->lease_queue()->copy(part(0, std::min(done, count - done)), part(done, std::min(done, count - done)));
  }
  std::vector<ImageView> images(count, picture.view());
  std::vector<ImageRegion> regions;
  for (Index number = 0; number < count; ++number) {
    images[number].data = view_as<std::uint8_t>(all).row(number, 0);
    images[number].gpu = all.gpu;
    regions.push_back({0, 0, picture.width, picture.height, number});
  }

  const Hog hog = make_hog(work, place);
  const Shape shape{1, work.call == Call::describe ? count : 1, hog.length()};
  const Buffer descriptors = memory->allocate(count_of(shape) * Index{sizeof(float)});
  const auto run = [&] {
    if (work.call == Call::batch) benchmark::DoNotOptimize(hog.score(images, regions));
    if (work.call == Call::describe)
      hog.describe(images, regions, {.data = descriptors.get(), .shape = shape, .gpu = all.gpu});
    if (work.call == Call::detect) state.counters["found"] = double(hog.detect(images[0], {.threshold = 0.8}).size());
    std::vector<std::jthread> threads;
    for (Index thread = 0; work.call == Call::each && thread < work.threads; ++thread) {
      threads.emplace_back([&, thread] {
        for (Index at = 0; at < count; ++at)
          benchmark::DoNotOptimize(hog.score(images[(at + thread * count / work.threads) % count]));
      });
    }
  };
  time_calls(state, run);
  state.counters["regions"] =
      benchmark::Counter(double(count * work.threads), benchmark::Counter::kIsIterationInvariantRate);
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

[[maybe_unused]] const bool registered = [] {
  const HogOptions people{
      .preset = HogPreset::opencv, .window = {{64, 128}}, .gamma = true, .colour = HogColour::max_channel};
  HogOptions unusual = people;
  unusual.window = {96, 96};
  unusual.block = {18, 18};
  unusual.stride = unusual.cell = {6, 6};
  unusual.bins = 12;
  const std::vector<Case> cases{{"grey"},
                                {.name = "bgr", .channels = 3},
                                {.name = "resized", .image = {333, 301}},
                                {"64x128", Call::batch, {64, 128}, 1, people},
                                {"cell6", Call::batch, {96, 96}, 1, unusual},
                                {"rbf500", Call::batch, {64, 128}, 1, people, 1, 500},
                                {"describe", Call::describe},
                                {"each1", Call::each},
                                {.name = "each4", .call = Call::each, .threads = 4},
                                {.name = "each4bgr", .call = Call::each, .channels = 3, .threads = 4},
                                {"detect", Call::detect, {1920, 1080}, 1, people},
                                {"detectbgr", Call::detect, {1920, 1080}, 3, people}};
  for (const Place& place : places()) {
    for (const Case& work : cases) {
      benchmark::RegisterBenchmark(("hog/" + place.name + "/" + work.name).c_str(), time_hog, place, work)
          ->MeasureProcessCPUTime()
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

}  // namespace

void request_hog(const Place& place, std::istream& words) {
  const std::map<std::string, Call> calls{
      {"score", Call::batch}, {"each", Call::each}, {"describe", Call::describe}, {"detect", Call::detect}};
  const auto size = [&] { return PixelSize{next<Index>(words), next<Index>(words)}; };
  const auto square = [&] {
    const auto side = next<Index>(words);
    return PixelSize{side, side};
  };
  Case work{.call = calls.at(next<std::string>(words)), .image = size()};
  work.options = {.preset = HogPreset::opencv, .window = size(), .gamma = true, .colour = HogColour::max_channel};
  work.options.block = square();
  work.options.stride = work.options.cell = square();
  work.options.bins = next<Index>(words);
  words >> work.channels >> work.vectors >> work.threads >> work.count;
  benchmark::RegisterBenchmark("hog", time_hog, place, work);
}

}  // namespace raymill::bench
