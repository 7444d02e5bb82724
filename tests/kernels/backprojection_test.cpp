#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "kernels/slabs.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using std::numbers::pi;

class Backprojection : public EveryDevice {
 protected:
  /// One slice alone, and the last of a slab: devices arrange the two differently.
  static void check(const ParallelSetup& setup) {
    expect_matches_oracle(device(), setup, 1, noise_for(setup, 1, 1));
    expect_matches_oracle(device(), setup, 16, noise_for(setup, 16, 2), {15});
  }

  static Index deepest(ParallelSetup setup) {
    setup.method = Method::direct;
    const Index direct = depths_on(device(), setup).front();
    setup.method = Method::fourier;
    return std::max(direct, depths_on(device(), setup).front());
  }
};

std::vector<ParallelSetup> every_variant_of(ParallelSetup setup) {
  std::vector<ParallelSetup> variants;
  for (const Method method : {Method::direct, Method::fourier}) {
    for (const Precision precision : {Precision::standard, Precision::high}) {
      setup.method = method;
      setup.precision = precision;
      variants.push_back(setup);
    }
  }
  return variants;
}

std::string label_of(const ParallelSetup& setup) {
  return std::string(setup.method == Method::direct ? "direct" : "fourier") +
         (setup.precision == Precision::high ? ", high precision" : ", standard precision");
}

ParallelSetup with_angles(Index columns, const std::vector<double>& angles) {
  ParallelSetup setup = setup_of(columns, std::ssize(angles));
  setup.angles = angles;
  return setup;
}

TEST(Oracle, ReconstructsAnOffCentreDiscWhereItLies) {
  constexpr double radius = 12;
  constexpr double x = 9.5;
  constexpr double y = -13.5;
  ParallelSetup setup = setup_of(64, 90);
  setup.weights.assign(90, pi / 90);
  Volume chords{{90, 1, 64}, {}};
  for (const double angle : setup.angles) {
    for (int column = 0; column < 64; ++column) {
      const double offset = column - (setup.center + x * std::cos(angle) - y * std::sin(angle));
      chords.values.push_back(float(2 * std::sqrt(std::max(0.0, radius * radius - offset * offset))));
    }
  }
  std::vector<Pixel> square = some_pixels(11, 121);
  for (Pixel& pixel : square) pixel = {pixel.y + 13, pixel.x + 36};
  for (const Method method : {Method::direct, Method::fourier}) {
    setup.method = method;
    const auto inside = oracle_pixels(setup, 128, chords.view(), 0, square);
    EXPECT_NEAR(std::reduce(inside.begin(), inside.end()) / 121, 1, 0.002);
    const auto values = oracle_pixels(setup, 128, chords.view(), 0, {{45, 41}, {18, 22}, {18, 29}, {18, 53}});
    EXPECT_NEAR(values[0], 0, 0.03) << "mirrored in y";
    EXPECT_NEAR(values[1], 0, 0.03) << "mirrored in x";
    EXPECT_NEAR(values[2], 0.5, 0.05) << "the left rim";
    EXPECT_NEAR(values[3], 0.5, 0.05) << "the right rim";
  }
}

TEST_P(Backprojection, MatchesTheOracleOnNarrowDetectors) {
  for (const Index columns : {1, 2, 7, 33, 131}) {
    ParallelSetup setup = setup_of(columns, 19);
    setup.size = std::max<Index>(columns, 5);
    check(setup);
  }
}

TEST_P(Backprojection, MatchesTheOracleOnASinglePixel) { check(setup_of(1, 1)); }

TEST_P(Backprojection, MatchesTheOracleOnWideDetectors) {
  for (const auto& [columns, slices] : {std::pair{1023, 1}, {1024, 3}, {1025, 2}, {2048, 1}, {4100, 1}}) {
    const ParallelSetup setup = with_angles(columns, {0.02, 0.8, 2.1});
    expect_matches_oracle(device(), setup, slices, noise_for(setup, slices, 3), {slices - 1});
  }
}

TEST_P(Backprojection, KeepsPositionsPreciseAtTheEndOfAVeryWideDetector) {
  ParallelSetup setup = with_angles(8192, {0.7});
  setup.size = 200;
  setup.center = 8000.37;
  expect_matches_oracle(device(), setup, 1, noise_for(setup, 1, 4));
}

TEST_P(Backprojection, MatchesTheOracleOnRowsTooLongForSharedMemory) {
  ParallelSetup setup = with_angles(8300, {0.7, 1.1, 2.9});
  setup.size = 40;
  expect_matches_oracle(device(), setup, 2, noise_for(setup, 2, 4), {1});
}

TEST_P(Backprojection, MatchesTheOracleForEveryRadix) {
  for (const Index columns : {48, 80, 96, 144, 240, 400, 432}) {
    ParallelSetup setup = with_angles(columns, {0.3, 1.9});
    setup.oversample = columns == 48 ? 7 : columns == 80 ? 3 : 1;
    setup.size = columns * 9 / 10;
    expect_matches_oracle(device(), setup, 1, noise_for(setup, 1, 4));
  }
}

TEST_P(Backprojection, MatchesTheOracleForAnyNumberOfViews) {
  for (const Index views : {1, 2, 65, 257}) check(setup_of(33, views));
  for (const Index views : {2047, 3938, 16385}) check(setup_of(views > 4000 ? 5 : 9, views));
}

TEST_P(Backprojection, MatchesTheOracleWhereManyViewsCrossAWideGrid) {
  const ParallelSetup setup = setup_of(200, 301);
  expect_matches_oracle(device(), setup, 9, noise_for(setup, 9, 5), {8});
}

TEST_P(Backprojection, MatchesTheOracleWhereADeepSlabTakesSeveralLaunches) {
  ParallelSetup setup = setup_of(27, 701);
  setup.oversample = 3;
  for (const Index slices : {50, 67}) {
    expect_matches_oracle(device(), setup, slices, noise_for(setup, slices, 15, {1, 1e3F, 1e-3F}), {slices - 1});
  }
}

// Sums that only grow show any bias in their rounding, which noise about zero hides.
TEST_P(Backprojection, MatchesTheOracleOnLongSumsOfOneSign) {
  ParallelSetup setup = setup_of(16, 2048);
  setup.padding = Padding::zero;
  Volume slab = noise_for(setup, 48, 16);
  for (float& value : slab.values) value += 100;
  expect_matches_oracle(device(), setup, 48, slab, {47});
}

TEST_P(Backprojection, MatchesTheOracleAtEveryDepth) {
  const ParallelSetup setup = setup_of(21, 5);
  for (const Index depth : std::vector<Index>{1, 2, 3, 4, 7, 8, 9, 17, 33, deepest(setup)}) {
    expect_matches_oracle(device(), setup, depth, noise_for(setup, depth, 6));
  }
}

TEST_P(Backprojection, TakesSlabsShallowerThanItsDepth) {
  const ParallelSetup setup = setup_of(21, 5);
  for (const auto& [depth, slices] : {std::pair<Index, Index>{2, 1}, {3, 2}, {8, 3}, {deepest(setup), 1}, {7, 9}}) {
    expect_matches_oracle(device(), setup, depth, noise_for(setup, slices, 7));
  }
}

TEST_P(Backprojection, TakesACentreForEachView) {
  ParallelSetup setup = setup_of(61, 13);
  setup.size = 20;
  setup.oversample = 2;
  for (int view = 0; view < 13; ++view) setup.shifts.push_back(35 * std::sin(view * view));
  check(setup);
}

TEST_P(Backprojection, MakesSlicesOfAnySize) {
  for (const auto& [columns, size] : {std::pair{131, 6}, {131, 64}, {300, 33}, {33, 34}, {33, 101}, {7, 128}}) {
    ParallelSetup setup = setup_of(columns, 11);
    setup.size = size;
    check(setup);
  }
}

TEST_P(Backprojection, KeepsSlicesOfVeryDifferentScalesApart) {
  const ParallelSetup setup = setup_of(21, 9);
  for (const Index depth : {2, 5, 18}) {
    expect_matches_oracle(device(), setup, depth, noise_for(setup, depth, 8, {1e-6F, 1e6F, 0, 1, 1e6F, 1e-6F, 1e6F}));
  }
}

TEST_P(Backprojection, TakesAnyAngles) {
  std::mt19937 random(9);
  std::vector<double> scattered;
  std::vector<double> whole_turn;
  std::vector<double> falling;
  std::vector<double> wedge;
  for (int i = 0; i < 24; ++i) {
    scattered.push_back(double(random()) * 0x1p-32 * 40 - 20);
    whole_turn.push_back(2 * pi * i / 24);
    falling.push_back(-pi * i / 23);
    wedge.push_back(1e-3 * (i - 12));
  }
  const std::vector<double> repeated{0.4, 0.4, 2, 0.4, 0.4 + pi, 2, 0.4 - 2 * pi};
  const std::vector<double> near_axes{0, -1e-17, 1e-9, -1e-9, pi / 2, pi / 2 + 1e-7, pi, pi - 1e-7, -pi / 2, pi / 4};
  for (const auto& angles : {scattered, whole_turn, falling, wedge, repeated, near_axes}) {
    SCOPED_TRACE("angles " + testing::PrintToString(angles));
    check(with_angles(50, angles));
  }
}

TEST_P(Backprojection, TakesAnyCentre) {
  for (const double center : {16.0, 16.5, 15.999999, 0.0, 31.87, -20.25, 40.6}) {
    SCOPED_TRACE("centre " + std::to_string(center));
    ParallelSetup setup = setup_of(33, 8);
    setup.center = center;
    check(setup);
  }
}

TEST_P(Backprojection, AppliesEveryFilterAndPadding) {
  ParallelSetup setup = setup_of(33, 7);
  for (const Filter filter : {Filter::ramp, Filter::shepp_logan, Filter::cosine, Filter::hann, Filter::hamming,
                              Filter::parzen, Filter::none}) {
    for (const Padding padding : {Padding::edge, Padding::zero}) {
      SCOPED_TRACE("filter " + std::to_string(int(filter)) + ", padding " + std::to_string(int(padding)));
      setup.filter = filter;
      setup.padding = padding;
      expect_matches_oracle(device(), setup, 2, noise_for(setup, 2, 10), {1});
    }
  }
}

TEST_P(Backprojection, Oversamples) {
  for (const int oversample : {1, 2, 3, 8, 16}) {
    SCOPED_TRACE("oversample " + std::to_string(oversample));
    for (ParallelSetup setup : {setup_of(131, 12), setup_of(12, 140)}) {
      setup.oversample = oversample;
      check(setup);
      expect_matches_oracle(device(), setup, 3, noise_for(setup, 3, 11), {2});
    }
  }
}

TEST_P(Backprojection, GivesTheSameBitsWhateverItsWorkspaceHeldBefore) {
  for (const ParallelSetup& setup : every_variant_of(setup_of(70, 300))) {
    for (const Index depth : {1, 3, 16}) {
      const Volume slab = noise_for(setup, std::min<Index>(depth, 11), 12);
      const Volume fresh = SlabRunner(device(), setup, depth).reconstruct(slab);
      SlabRunner reused(device(), setup, depth);
      reused.reconstruct(noise_for(setup, depth, 13, {1e6F}));
      EXPECT_EQ(worst_difference(reused.reconstruct(slab), fresh), 0) << label_of(setup) << ", depth " << depth;
      EXPECT_EQ(worst_difference(reused.reconstruct(slab), fresh), 0) << label_of(setup) << ", depth " << depth;
    }
  }
}

TEST_P(Backprojection, GivesTheSameSlicesAtAnyDepth) {
  for (const ParallelSetup& setup : every_variant_of(setup_of(100, 270))) {
    const Volume slab = noise_for(setup, 9, 14);
    const Volume deep = SlabRunner(device(), setup, deepest(setup)).reconstruct(slab);
    for (const Index depth : {1, 2, 3, 8, 17}) {
      EXPECT_LT(worst_difference(SlabRunner(device(), setup, depth).reconstruct(slab), deep),
                setup.method == Method::fourier ? 1e-5 : 1e-4)
          << label_of(setup) << ", depth " << depth;
    }
  }
}

TEST_P(Backprojection, OffersShallowerSlabsThatNeedLessMemory) {
  for (const ParallelSetup& setup : every_variant_of(setup_of(1024, 900))) {
    const std::vector<Index> depths = depths_on(device(), setup);
    EXPECT_EQ(depths.back(), 1);
    for (std::size_t i = 1; i < depths.size(); ++i) {
      EXPECT_LT(bytes_on(device(), setup, depths[i]), bytes_on(device(), setup, depths[i - 1]))
          << label_of(setup) << ", depth " << depths[i];
    }
  }
}

INSTANTIATE_FOR_EVERY_DEVICE(Backprojection);

}  // namespace
}  // namespace raymill::test
