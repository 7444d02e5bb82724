#include "engine/runner.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "core/memory_io.hpp"
#include "engine/copying.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Streaming : public EveryDevice {
 protected:
  void run(int lanes = 1) {
    const Devices devices(lanes, shared_device());
    Runner runner(options, control, scratch.path());
    runner.run(pass, *runner.decode_once(source, pass, endpoint_of(sink), devices), sink, devices, "copying", "rows");
    stages = runner.clock().stages();
  }

  void expect_copied(const std::vector<float>& volume) const { EXPECT_TRUE(is_copy(volume, *source)); }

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
  EXPECT_EQ(sink.written, count_of(volume_shape));
}

TEST_P(Streaming, RowsThatManyBatchesNeedAreReadOnce) {
  pass.halo = 12;
  run(2);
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
