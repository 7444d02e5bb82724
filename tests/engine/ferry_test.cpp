// A job of one box, between host arrays and a GPU.
#include <gmock/gmock.h>

#include "core/memory_io.hpp"
#include "device/cpu/stream.hpp"
#include "engine/copying.hpp"
#include "support/fake_gpu.hpp"

namespace raymill::test {
namespace {

class OneBox : public testing::Test {
 protected:
  /// Returns the names of the stages.
  std::vector<std::string> copy_on(const Devices& devices, const RunOptions& options = {}) const {
    CopyPass pass;
    pass.frames_per_part = scan_shape[0];
    pass.best_depth = rows.size();
    std::vector<float> volume(count_of(volume_shape), -1);
    std::vector<float> expected = volume;
    const Box box = pass.batch(rows).output;
    copy_array(crop(swap_axes(source.array()), box), crop(host_array(expected, volume_shape), box));

    ArraySink sink(host_array(volume, volume_shape));
    const Control control;
    Runner runner(options, control, {});
    runner.run(pass, ArraySource(source.array()), sink, devices, "copying", "rows", {.items = {{rows}}});
    EXPECT_TRUE(volume == expected);
    std::vector<std::string> names;
    std::ranges::transform(runner.clock().stages(), std::back_inserter(names), &StageTime::name);
    return names;
  }

  Range rows{3, 11};
  CountingSource source;
  std::shared_ptr<FakeGpu> gpu = std::make_shared<FakeGpu>(100);
};

TEST_F(OneBox, TravelsOnTheKernelsQueue) {
  EXPECT_THAT(copy_on({gpu}), testing::ElementsAre("read", "compute", "write"));
}

TEST_F(OneBox, MayBeSeveralPieces) {
  rows = {1, 44};
  EXPECT_THAT(copy_on({gpu}), testing::ElementsAre("read", "compute", "write"));
}

TEST_F(OneBox, IsNotPinnedWholeWhereMemoryIsShort) {
  EXPECT_THAT(copy_on({gpu}, {.memory = 2'000'000}), testing::IsSupersetOf({"upload", "download"}));
}

TEST_F(OneBox, AFaultAtAnyMomentReachesTheCallerOrIsTakenOver) {
  copy_on({gpu});
  for (Index lifetime = 0, usual = gpu->actions; lifetime < usual; ++lifetime) {
    gpu->lifetime = lifetime;
    gpu->actions = 0;
    EXPECT_THROW(copy_on({gpu}), DeviceError);
    gpu->actions = 0;
    copy_on({gpu, cpu::open_device()});
    EXPECT_EQ(gpu->held, 0);
  }
}

TEST(CpuMemory, StreamingCopiesRowsOfAnyLengthAndAlignment) {
  const Shape shape{2, 3, 203};
  std::vector<std::uint8_t> from(count_of(shape));
  std::iota(from.begin(), from.end(), 1);
  for (Index columns = 1; columns < 200; ++columns) {
    const Box box{Range{0, 2}, Range{1, 3}, Range{3, 3 + columns}};
    std::vector<std::uint8_t> expected(from.size());
    std::vector<std::uint8_t> streamed(from.size());
    copy_array(crop(host_array(from, shape), box), crop(host_array(expected, shape), box));
    cpu::stream_array(crop(host_array(from, shape), box), crop(host_array(streamed, shape), box));
    ASSERT_EQ(streamed, expected);
  }
}

TEST(CpuMemory, ASmallBlockIsKeptOnlyForARequestOfItsSize) {
  const auto cpu = cpu::open_device();
  const auto is_kept = [&](Index bytes, Index between) {
    *cpu->allocate(bytes) = std::byte{1};
    cpu->allocate(between);
    return *cpu->allocate(bytes) == std::byte{1};
  };
  EXPECT_TRUE(is_kept(5000, 5000));
  EXPECT_FALSE(is_kept(5000, 6000));
  EXPECT_FALSE(is_kept(Index{200} << 20, Index{200} << 20));
}

}  // namespace
}  // namespace raymill::test
