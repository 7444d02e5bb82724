#include <random>

#include "hog/fixture.hpp"
#include "kernels/instruction_sets.hpp"

namespace raymill::test {
namespace {

constexpr double tolerance = 1e-5;

class Descriptor : public HogTest {
 protected:
  void expect_the_oracle(const HogOptions& options, const Pixels& image, const ImageRegion& region) const {
    const Hog hog = make(options);
    const std::vector<double> expected = region_descriptor(image, region, hog.setup());
    const auto check = [&] { EXPECT_LT(distance(hog.describe(image.view(), region), expected), tolerance); };
    GetParam() == "cpu" ? for_each_instruction_set(check) : check();
  }
};
INSTANTIATE_FOR_CPU_AND_GPU(Descriptor);

// OpenCV's issues 4527 and 8795: other windows, and regions of colour images.
TEST_P(Descriptor, UsualBlocksMatchTheOracleInAnyWindowAndRegion) {
  const std::vector<PixelSize> windows{{16, 16}, {64, 128}, {256, 256}, {552, 24}, {24, 552}};
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const PixelSize window = windows[seed % 5];
    const bool as_cuda = seed % 7 == 2;
    const Pixels image = textured(window.width + 9, window.height + 5, std::array{1, 3, 4, 3}[seed % 4], seed);
    expect_the_oracle({.preset = as_cuda ? HogPreset::opencv_cuda : HogPreset::opencv,
                       .window = window,
                       .gamma = seed % 3 > 0,
                       .edges = !as_cuda && seed % 2 == 0 ? HogEdges::image : HogEdges::crop,
                       .colour = HogColour(seed % 3)},
                      image, {seed % 10, seed % 6, window.width, window.height});
  }
}

TEST_P(Descriptor, RandomSetUpsMatchTheOracle) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto up_to = [&](Index greatest) { return 1 + Index(random() % greatest); };
    const PixelSize cell{up_to(11), up_to(11)};
    const PixelSize block{cell.width * up_to(4), cell.height * up_to(4)};
    const PixelSize stride{up_to(block.width + 3), up_to(block.height + 3)};
    const PixelSize window{block.width + stride.width * (up_to(seed % 8 == 0 ? 70 : 6) - 1),
                           block.height + stride.height * (up_to(4) - 1)};
    const PixelSize size = seed % 3 == 0 ? PixelSize{up_to(3 * window.width), up_to(3 * window.height)} : window;
    const Pixels image = textured(size.width + 3, size.height + 3, std::array{1, 3, 4}[random() % 3], seed);
    expect_the_oracle({HogPreset::opencv, window, block, stride, cell, up_to(18), up_to(2) == 1, HogEdges(random() % 2),
                       HogColour(random() % 3), up_to(2) == 1, double(up_to(12)), 0.1 * double(up_to(4))},
                      image, {up_to(4) - 1, up_to(4) - 1, size.width, size.height});
  }
}

TEST_P(Descriptor, TheUsualBlocksMatchTheOracleWithOtherNumbersOfBins) {
  const Pixels image = textured(280, 40, 3, 1);
  for (const Index bins : {1, 8, 18}) {
    for (const HogColour colour : {HogColour::grey, HogColour::max_channel}) {
      expect_the_oracle(
          {.preset = HogPreset::opencv, .window = {{280, 40}}, .bins = bins, .gamma = true, .colour = colour}, image,
          {0, 0, 280, 40});
    }
  }
}

TEST_P(Descriptor, ResizedRegionsMatchTheOracle) {
  const Pixels image = textured(700, 400, 3, 1);
  for (const auto [width, height] :
       {PixelSize{1, 1}, {2, 400}, {97, 31}, {257, 33}, {512, 64}, {699, 399}, {256, 47}}) {
    for (const HogColour colour : {HogColour::grey, HogColour::max_channel}) {
      expect_the_oracle({.window = PixelSize{256, 32}, .colour = colour}, image, {1, 0, width, height});
    }
  }
}

TEST_P(Descriptor, BlocksTooLargeForSharedMemoryMatchTheOracle) {
  const Pixels image = textured(330, 100, 3, 2);
  expect_the_oracle({{}, {{330, 100}}, {{300, 80}}, {{30, 20}}, {{100, 40}}, 40}, image, {0, 0, 330, 100});
  expect_the_oracle({{}, {{24, 24}}, {{16, 16}}, {{8, 8}}, {{8, 8}}, 256}, image, {5, 5, 24, 24});
}

TEST_P(Descriptor, TheCudaVariantTakesCellsOfFourPixels) {
  expect_the_oracle({HogPreset::opencv_cuda, {{32, 48}}, {{8, 8}}, {{4, 4}}, {{4, 4}}}, textured(32, 48, 4, 3),
                    {0, 0, 32, 48});
}

TEST_P(Descriptor, ARampFillsTheOneBinOfItsDirection) {
  Pixels ramp{16, 16};
  for (Index at = 0; at < 256; ++at) ramp.values[at] = 10 * (at / 16);
  const std::vector<float> values = make({HogPreset::opencv_cuda, {{16, 16}}}).describe(ramp.view());
  // Straight down is 90 degrees, the middle of bin 4. The four cells are clipped alike, and then have norm 1.
  for (int v = 0; v < 36; ++v) EXPECT_NEAR(values[v], v % 9 == 4 ? 0.2 / 0.401 : 0, tolerance);
}

TEST_P(Descriptor, BatchesOfManyImagesEqualSingleCallsWhereverThePixelsLie) {
  const Hog hog = make(with_window({64, 64}));
  const std::vector<Pixels> images{textured(300, 200, 1, 1), textured(90, 70, 3, 2), textured(1300, 900, 4, 3)};
  std::vector<ImageRegion> regions;
  std::minstd_rand random(1);
  for (Index number = 0; number < 2600; ++number) {
    const Index image = number < 900 ? number % 3 : number / 700 % 3;
    const Index side = number % 5 == 0 ? 50 + number % 19 : 64;
    regions.push_back({Index(random() % (images[image].width - side)), Index(random() % (images[image].height - side)),
                       side, side, image});
  }
  regions[7] = {0, 0, 1300, 900, 2};
  std::vector<ImageView> on_host;
  std::vector<ImageView> on_device;
  std::vector<DeviceArray<std::uint8_t>> copies;
  for (const Pixels& image : images) {
    on_host.push_back(image.view());
    const Array& copy = copies.emplace_back(device(), Shape{1, 1, std::ssize(image.values)}, image.values).array();
    on_device.push_back({static_cast<std::uint8_t*>(copy.data), image.width, image.height, image.channels});
    on_device.back().gpu = copy.gpu;
  }
  const Shape shape{1, std::ssize(regions), hog.length()};
  std::vector<float> all(count_of(shape));
  hog.describe(on_host, regions, host_array(all, shape));
  const DeviceArray<float> made(device(), shape);
  hog.describe(on_device, regions, made.array());
  EXPECT_TRUE(made.download() == all);
  for (std::size_t number = 0; number < regions.size(); number += 7) {
    ImageRegion region = regions[number];
    const ImageView& image = on_host[std::exchange(region.image, 0)];
    ASSERT_TRUE(std::ranges::equal(hog.describe(image, region), std::span(all).subspan(number * shape[2], shape[2])))
        << number;
  }
}

TEST_P(Descriptor, RowsMayHaveGapsOrRunUpwards) {
  const Hog hog = make(with_window({32, 32}));
  const Pixels image = textured(32, 32, 3, 4);
  std::vector<std::uint8_t> flipped(32 * 101);
  for (int row = 0; row < 32; ++row) std::copy_n(&image.values[row * 96], 96, &flipped[(31 - row) * 101]);
  EXPECT_EQ(hog.describe({&flipped[31 * 101], 32, 32, 3, -101}), hog.describe(image.view()));
}

}  // namespace
}  // namespace raymill::test
