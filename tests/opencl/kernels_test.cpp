// The simple kernels whose other tests need a whole reconstruction, and how the engine plans for a device's limits.
#include "cone/kernels.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "correct/kernels.hpp"
#include "engine/copying.hpp"
#include "kernels/framed.hpp"
#include "parallel/align.hpp"
#include "support/fake_gpu.hpp"

namespace raymill::test {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

class Kernels : public EveryDevice {};

std::vector<float> aligned_on(Device& device, const Alignment& alignment) {
  constexpr Shape shape{3, 4, 131};
  std::vector<float> values(count_of(shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(0.7F * float(i));
  const Framed<float> input(device, shape, values);
  Layout layout;
  const Aligner aligner(alignment, shape, device, layout);
  Workspace workspace(device, layout);
  View3<const float> output;
  workspace.queue().submit([&] { output = aligner.apply(input.view(), 1, 0, {0, 4}, workspace); });
  workspace.queue().copy({.data = output.data, .shape = shape, .gpu = device.gpu()}, host_array(values, shape));
  workspace.queue().wait();
  return values;
}

TEST_P(Kernels, AlignAsTheCpuDoes) {
  const Alignment lifted{.axes = {0, 20, 21.5, 19}, .lifts = {0, -1.25, 0, 2.5}, .blend = {0.1F, 3}, .rows = 4};
  Alignment tilted = lifted;
  tilted.offsets = {-7.3, 0, 0.5, 140};
  for (const Alignment& alignment : {lifted, tilted}) {
    EXPECT_THAT(aligned_on(device(), alignment),
                Pointwise(FloatNear(2e-6), aligned_on(*cpu::open_device(), alignment)));
  }
}

TEST_P(Kernels, MaskKeepsACylinderBetweenTwoHeights) {
  constexpr Shape shape{4, 9, 140};
  const Framed<float> voxels(device(), shape, std::vector<float>(count_of(shape), 1));
  const VoxelPlace place{{{0, 0, 1, -130}, {1, 0, 0, 0}, {0, 1, 0, -4}}};
  opencl::mask({.radius = 3.5, .top = 12.5, .bottom = 10.5}, place, {.slices = {10, 14}, .voxels = voxels.view()},
               *device().lease_queue());
  std::vector<float> expected;
  for (Index i = 0; i < count_of(shape); ++i) {
    const Index slice = i / (shape[1] * shape[2]);
    const bool inside = std::hypot(i % shape[2] - 130, i / shape[2] % shape[1] - 4) < 3.5 && (slice == 1 || slice == 2);
    expected.push_back(inside ? 1 : 0);
  }
  EXPECT_EQ(voxels.download(), expected);
}

TEST_P(Kernels, DoublesRoundAsOnTheHost) {
  // The last two are not finite as floats, and so are repaired from their neighbour.
  const std::vector<double> values{0, -1.5, 0.1, 1 + 0x1p-24, 1 + 0x3p-24, -7e29, 1e-300, 3, 1e300, NAN};
  const Shape shape{1, 1, std::ssize(values)};
  const DeviceArray<double> raw(device(), shape, values);
  const DeviceArray<float> corrected(device(), shape);
  opencl::correct(raw.array(), {.rules = {.take_logarithm = false}}, corrected.view(), *device().lease_queue());
  EXPECT_THAT(corrected.download(), testing::ElementsAre(0, -1.5F, 0.1F, 1, 1 + 0x1p-22F, -7e29F, 0, 3, 3, 3));
}

INSTANTIATE_ON(Kernels, "opencl");

TEST(LargestAllocation, BoundsTheDepthOfBatches) {
  const auto gpu = std::make_shared<FakeGpu>(opencl::first_gpu_number);
  const CopyPass pass;
  const CountingSource source;
  const FileLikeSink sink;
  const auto depth = [&] {
    return schedule(pass, {{0, pass.items()}}, endpoint_of(source), endpoint_of(sink), {gpu}, {.host = 1 << 30}).depth;
  };
  constexpr Index slice_bytes = scan_bytes / volume_shape[0];
  gpu->largest = 3 * slice_bytes;
  EXPECT_EQ(depth(), 2);
  gpu->largest = slice_bytes - 1;
  EXPECT_THAT(depth, ThrowsMessage<InputError>(HasSubstr("in one piece")));
}

}  // namespace
}  // namespace raymill::test
