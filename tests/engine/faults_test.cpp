// Devices that fail, stall, run out of memory or are shared.
#include <gmock/gmock.h>

#include "engine/copying.hpp"
#include "support/fake_gpu.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Faults : public testing::Test {
 protected:
  /// Checks that every voxel is right, and was written and counted once.
  PassResult copy_on(const Devices& devices, const RunOptions& options = {.memory = 8'000'000}) const {
    const CopyPass pass;
    FileLikeSink sink;
    const Control control;
    PassResult result = Runner(options, control, {}).run(pass, source, sink, devices, "copying", "rows");
    EXPECT_TRUE(is_copy(sink.values, source));
    EXPECT_EQ(sink.written, count_of(volume_shape));
    EXPECT_EQ(result.counts.repaired_samples, count_of(volume_shape));
    return result;
  }

  CountingSource source;
  std::shared_ptr<FakeGpu> first = std::make_shared<FakeGpu>(100);
  std::shared_ptr<FakeGpu> second = std::make_shared<FakeGpu>(101);
};

TEST_F(Faults, OthersTakeOverWheneverADeviceFails) {
  copy_on({first, second});
  int failures = 0;
  for (Index lifetime = 0, usual = first->actions; lifetime < usual; lifetime += 1 + lifetime / 6) {
    first->actions = 0;
    first->lifetime = lifetime;
    const PassResult result = copy_on({first, second});
    if (result.devices[0].failure.empty()) continue;
    ++failures;
    EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("cuda:100 fell off the bus; the other devices")));
    EXPECT_EQ(first->held, 0);
  }
  EXPECT_GT(failures, 5);
}

TEST_F(Faults, TheCpuTakesOverFromTheLastGpu) {
  first->lifetime = 60;
  const PassResult result = copy_on({cpu::open_device(), first}, {});
  EXPECT_EQ(result.devices[1].id, "cpu");
  EXPECT_GT(result.devices[1].batches, 0);
}

TEST_F(Faults, WhenTheLastDeviceFailsSoDoesTheJob) {
  first->lifetime = 30;
  second->lifetime = 50;
  EXPECT_THAT([&] { copy_on({first, second}); }, ThrowsMessage<Error>(HasSubstr("fell off the bus")));
}

TEST_F(Faults, AStalledDeviceLosesItsBatches) {
  first->stalled = true;
  EXPECT_EQ(copy_on({first, second}).devices[0].batches, 0);
}

TEST_F(Faults, OutOfMemoryAJobGoesOnWithSmallerBatches) {
  first->real_room = 2'000'000;
  const PassResult result = copy_on({first});
  EXPECT_THAT(result.warnings.back(), HasSubstr("smaller batches"));
  EXPECT_GT(result.devices[0].batches, 6);

  first->real_room = 1000;
  EXPECT_THAT([&] { copy_on({first}); }, ThrowsMessage<Error>(HasSubstr("out of memory")));
}

TEST_F(Faults, AGpuShortOfMemoryKeepsItsPlaceBesideTheCpu) {
  first->real_room = 4'000'000;
  const PassResult result = copy_on({first, cpu::open_device()}, {});
  EXPECT_THAT(result.warnings.back(), HasSubstr("smaller batches"));
  EXPECT_GT(result.devices[0].batches, 0);

  first->real_room = 1000;
  EXPECT_THAT(copy_on({first, cpu::open_device()}, {}).devices[0].failure, HasSubstr("out of memory"));
}

TEST_F(Faults, ASmallGpuDoesNotShrinkTheBatchesOfALargeOne) {
  const PassResult result = copy_on({std::make_shared<FakeGpu>(102, 1'500'000), second}, {});
  EXPECT_EQ(result.devices[0].batches, 0);
  EXPECT_EQ(result.devices[1].batches, 6);
}

TEST_F(Faults, ADeviceThatFailedInOnePassSitsOutTheNext) {
  first->lifetime = 0;
  const Control control;
  Runner runner({}, control, {});
  FileLikeSink sink;
  const Assignment one_batch{.items = {{{0, 1}}}};
  runner.run(CopyPass(), source, sink, {first, cpu::open_device()}, "sampling", "rows", one_batch);
  const Index actions = first->actions;
  const PassResult result = runner.run(CopyPass(), source, sink, {first, cpu::open_device()}, "copying", "rows");
  EXPECT_TRUE(is_copy(sink.values, source));
  EXPECT_EQ(first->actions, actions);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("fell off the bus")));
}

TEST(Schedule, CutsDeepSlabsSoThatEqualGpusEndTogether) {
  struct DeepPass final : Pass {
    [[nodiscard]] Index items() const override { return 1024; }
    [[nodiscard]] std::vector<Index> depths(const Device& /*device*/) const override { return {256, 128, 64, 32, 1}; }
    [[nodiscard]] Batch batch(const Range& items) const override {
      return {{items, {0, 1}, {0, 1}}, {whole({1, 1, 1})}};
    }
    [[nodiscard]] std::unique_ptr<Program> program(const Device& /*device*/, Index /*depth*/,
                                                   Layout& /*layout*/) const override {
      return nullptr;
    }
  };
  Devices gpus;
  for (const int count : {2, 3, 4, 8}) {
    while (std::ssize(gpus) < count) gpus.push_back(std::make_shared<FakeGpu>(110 + int(gpus.size())));
    const Schedule plan = schedule(DeepPass(), {{0, 1024}}, {}, {}, gpus, {.host = Index{1} << 30});
    EXPECT_GE(1024.0 / double(count * plan.depth * ceil_div(std::ssize(plan.batches), count)), 0.95) << count;
  }
}

TEST_F(Faults, ThreadsWaitTheirTurnForMemory) {
  first = std::make_shared<FakeGpu>(100, 17'000'000);  // Room for two of these jobs.
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) threads.emplace_back([&] { EXPECT_THAT(copy_on({first}, {}).warnings, ElementsAre()); });
  threads.clear();
  EXPECT_LE(first->most_held, 17'000'000);
}

TEST_F(Faults, AJobThatWaitsForMemoryCanBeCancelled) {
  const Reservation all({{first->id(), {first->free_memory(), 0}}}, {});
  std::stop_source stop;
  const Control control{.stop = stop.get_token()};
  const std::jthread canceller([&] { stop.request_stop(); });
  FileLikeSink sink;
  EXPECT_THROW(Runner({}, control, {}).run(CopyPass(), source, sink, {first}, "copying", "rows"), Cancelled);
  EXPECT_EQ(first->most_held, 0);
}

TEST_F(Faults, AnAssignmentWritesOnlyItsOwnItemsAndReportsThem) {
  Index reported = 0;
  const Assignment assignment{
      .items = {{{3, 14}, {20, 20}, {40, 45}}},
      .on_written = [&](const Range& items, const Counts& /*counts*/) { reported += items.size(); }};
  FileLikeSink sink;
  const Control control;
  Runner({}, control, {}).run(CopyPass(), source, sink, {first, second}, "copying", "rows", assignment);
  EXPECT_EQ(reported, 16);
  for (Index slice = 0; slice < 45; ++slice) {
    EXPECT_EQ(sink.values[slice * 50 * 1100] >= 0, (slice >= 3 && slice < 14) || slice >= 40) << slice;
  }
}

}  // namespace
}  // namespace raymill::test
