// The engine, with a pass that only copies: slice s of the output is row s of every frame.
#include "engine/runner.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Shape scan_shape{50, 45, 1100};
constexpr Shape volume_shape{45, 50, 1100};
constexpr Index scan_bytes = count_of(scan_shape) * 4;

/// Throws on its nth call.
struct Fuse {
  mutable std::atomic<int> left = -1;
  const char* name;

  void burn() const {
    if (left-- == 0) fail("{} broke", name);
  }
};

class CopyPass final : public Pass {
 public:
  [[nodiscard]] Index items() const override { return scan_shape[1]; }
  [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override { return {8, 4, 2, 1}; }

  [[nodiscard]] Batch batch(const Range& rows) const override {
    Batch batch{.output = {rows, {0, scan_shape[0]}, {0, scan_shape[2]}}};
    for (const Range& frames : runs_of({0, scan_shape[0]}, 20)) batch.inputs.push_back({frames, rows, batch.output[2]});
    return batch;
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& /*device*/, Index /*depth*/,
                                                 Layout& /*layout*/) const override {
    return std::make_unique<Copier>(*this);
  }

  Fuse fuse{.name = "kernel"};
  mutable std::atomic<Index> deepest = 0;

 private:
  struct Copier final : Program {
    explicit Copier(const CopyPass& pass) : pass(pass) {}

    void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
             Workspace& workspace) override {
      pass.fuse.burn();
      const Box& box = batch.inputs[part];
      workspace.queue().copy(swap_axes(input), crop(output, {Range{0, box[1].size()}, box[0], box[2]}));
    }
    void finish(const Batch& batch, const Array& /*output*/, Workspace& /*workspace*/) override {
      pass.deepest = std::max<Index>(pass.deepest, batch.output[0].size());
    }
    void close(const Workspace& /*workspace*/) override {}

    const CopyPass& pass;
  };
};

/// Behaves as a file does, and counts what it decodes.
struct CountingSource final : Source {
  CountingSource() : values(count_of(scan_shape)) { std::iota(values.begin(), values.end(), 0.0F); }

  [[nodiscard]] Shape shape() const override { return scan_shape; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  [[nodiscard]] Shape unit() const override { return chunk; }
  void read(const Box& box, const Array& into) const override {
    fuse.burn();
    decoded += storage_of(*this).bytes_touched(box);
    copy_array(crop(array(), box), into);
  }
  [[nodiscard]] ConstArray array() const { return {.data = values.data(), .shape = scan_shape}; }

  std::vector<float> values;
  Shape chunk{1, 1, 1};
  mutable std::atomic<Index> decoded = 0;
  Fuse fuse{.name = "source"};
};

struct FileLikeSink final : Sink {
  [[nodiscard]] Shape shape() const override { return volume_shape; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  void write(const Box& box, const ConstArray& from) override {
    fuse.burn();
    copy_array(from, crop(host_array(values, volume_shape), box));
  }
  void finish() override {}

  std::vector<float> values = std::vector<float>(count_of(volume_shape), -1);
  Fuse fuse{.name = "sink"};
};

class Streaming : public EveryDevice {
 protected:
  void run(int lanes = 1) {
    const Devices devices(lanes, shared_device());
    Runner runner(options, control, scratch.path());
    runner.run(pass, *runner.decode_once(source, pass, endpoint_of(sink), devices), sink, devices, "copying", "rows");
    stages = runner.clock().stages();
  }

  void expect_copied(const std::vector<float>& volume) const {
    std::vector<float> expected(volume.size());
    copy_array(swap_axes(source->array()), host_array(expected, volume_shape));
    EXPECT_TRUE(volume == expected);
  }

  CopyPass pass;
  std::shared_ptr<CountingSource> source = std::make_shared<CountingSource>();
  FileLikeSink sink;
  RunOptions options;
  Control control;
  TempFolder scratch;
  std::vector<StageTime> stages;
};

TEST_P(Streaming, ReadsEachByteOnceAndWritesEveryBox) {
  run();
  expect_copied(sink.values);
  EXPECT_EQ(source->decoded, scan_bytes);
  EXPECT_EQ(pass.deepest, 8);
  for (const std::string name : {"read", "write"}) {
    EXPECT_EQ(std::ranges::find(stages, name, &StageTime::name)->bytes, scan_bytes);
  }
}

TEST_P(Streaming, SeveralLanesShareTheBatches) {
  run(3);
  expect_copied(sink.values);
  EXPECT_EQ(source->decoded, scan_bytes);
}

TEST_P(Streaming, ASmallBudgetGivesShallowBatches) {
  options = {.memory = 1'500'000, .device_memory = 1'500'000};
  run();
  expect_copied(sink.values);
  EXPECT_EQ(pass.deepest, 2);
}

TEST_P(Streaming, TooSmallABudgetNamesTheOption) {
  options = {.memory = 100'000};
  EXPECT_THAT([&] { run(); }, ThrowsMessage<InputError>(HasSubstr("raise --memory")));
}

TEST_P(Streaming, WholeFrameChunksAreDecodedOnceIntoMemory) {
  source->chunk = {1, 45, 1100};
  options.scratch = scratch / "never-used";
  run();
  expect_copied(sink.values);
  EXPECT_EQ(source->decoded, scan_bytes);
}

TEST_P(Streaming, WholeFrameChunksAreDecodedOnceThroughScratch) {
  source->chunk = {1, 45, 1100};
  options.memory = scan_bytes / 4;
  run();
  expect_copied(sink.values);
  EXPECT_EQ(source->decoded, scan_bytes);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));

  options.scratch = scratch / "absent";
  EXPECT_THAT([&] { run(); }, ThrowsMessage<InputError>(HasSubstr("--scratch")));
}

TEST_P(Streaming, ChunksThatFitTheBatchesAreNotCopied) {
  source->chunk = {10, 1, 1100};
  run();
  expect_copied(sink.values);
  EXPECT_EQ(source->decoded, scan_bytes);
  EXPECT_EQ(std::ranges::count(stages, "decode", &StageTime::name), 0);
}

TEST_P(Streaming, ArraysOnTheDeviceSkipTheRings) {
  const DeviceArray<float> input(device(), scan_shape, source->values);
  const DeviceArray<float> output(device(), volume_shape);
  ArraySink resident(output.array());
  Runner runner(options, control, scratch.path());
  runner.run(pass, ArraySource(input.array()), resident, {shared_device()}, "copying", "rows");
  expect_copied(output.download());
  ASSERT_EQ(runner.clock().stages().size(), 1);
  EXPECT_EQ(runner.clock().stages()[0].name, "compute");
}

TEST_P(Streaming, AFaultInAnyStageReachesTheCaller) {
  for (const Fuse* fuse : {&source->fuse, &pass.fuse, &sink.fuse}) {
    for (const int calls : {0, 1, 5}) {
      for (const int lanes : {1, 2}) {
        fuse->left = calls;
        EXPECT_THAT([&] { run(lanes); }, ThrowsMessage<Error>(HasSubstr(std::string(fuse->name) + " broke")));
      }
    }
  }
  run();
  expect_copied(sink.values);
}

TEST_P(Streaming, ProgressRisesToTheEndOnTheCallersThread) {
  std::vector<double> done;
  control.on_progress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    EXPECT_TRUE(std::this_thread::get_id() == caller);
    EXPECT_EQ(progress.total, 45);
    done.push_back(progress.done);
  };
  run(2);
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_EQ(done.back(), 45);
}

TEST_P(Streaming, ARequestToStopCancels) {
  std::stop_source stop;
  control = {.on_progress = [&](const Progress& /*progress*/) { stop.request_stop(); }, .stop = stop.get_token()};
  EXPECT_THROW(run(), Cancelled);
  EXPECT_EQ(pass.deepest, 0);
}

TEST_P(Streaming, AnExceptionInTheCallbackCancels) {
  control.on_progress = [](const Progress& /*progress*/) { throw std::out_of_range("mine"); };
  EXPECT_THROW(run(2), std::out_of_range);
}

INSTANTIATE_FOR_EVERY_DEVICE(Streaming);

}  // namespace
}  // namespace raymill::test
