#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cone/gpu_plan.hpp"
#include "cone/runner.hpp"
#include "support/cone_oracle.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

Scene leaning(Scene scene, double degrees) {
  scene.roll = degrees;
  scene.tilt = -degrees;
  return scene;
}

class Cone : public EveryDevice {
 protected:
  static void check(const std::string& name, const Scene& scene, const std::vector<float>& scales = {1}) {
    expect_matches_oracle(device(), name, scene, scales);
  }

  /// Devices have different kernels for upright detectors, for leaning ones, and for thin volumes.
  static void check_each_form(const std::string& name, Scene scene, const std::vector<float>& scales = {1}) {
    check(name + ", upright", scene, scales);
    check(name + ", 1 degree", leaning(scene, 1), scales);
    scene.volume[0] = 3;
    check(name + ", thin", scene, scales);
  }
};

TEST(ConeOracle, ReconstructsAnOffCentreBallWhereItLies) {
  constexpr double radius = 8;
  const Vector3 centre{6, 3, -5};
  const Scene scene{.views = 60, .volume = {41, 41, 41}};
  Fdk plan = plan_of(scene);
  const Circle circle{scene.distance, scene.distance, 1, 1, 30.3, 22.8};
  const auto pitch = float(1 / scene.distance);
  Volume chords{{scene.views, scene.rows, scene.columns}, {}};
  for (Index i = 0; i < scene.views; ++i) {
    plan.weights[i] = {std::numbers::pi_v<float> / 60, -30.3F * pitch, pitch, 0, -22.8F * pitch, pitch, 1};
    const ConeView view = views_of(circle, std::array{6.0 * double(i)}).front();
    for (Index pixel = 0; pixel < scene.rows * scene.columns; ++pixel) {
      const Vector3 ray = view.pixel(double(pixel % scene.columns), double(pixel / scene.columns)) - view.source;
      const double miss = length(cross(normalised(ray), centre - view.source));
      chords.values.push_back(float(2 * std::sqrt(std::max(0.0, radius * radius - miss * miss))));
    }
  }
  const auto values = oracle_voxels(plan, chords.view(), {{23, 15, 26}, {23, 25, 26}, {23, 15, 14}, {12, 15, 26}});
  EXPECT_NEAR(values[0], 1, 0.01);
  for (int outside = 1; outside < 4; ++outside) EXPECT_NEAR(values[outside], 0, 0.05) << outside;
}

TEST_P(Cone, MatchesTheOracleAtAnyScaleOfTheData) {
  for (const float scale : {1e-20F, 1.0F, 1e20F}) check_each_form(fmt::format("scale {}", scale), {}, {scale});
  check_each_form("zeros", {.views = 2, .blank = true}, {0});
  check_each_form("mixed scales", {}, {1e-6F, 0, 1e6F, 1, 3e5F});
  std::vector<float> rising(140, 1e-8F);
  std::fill(rising.begin() + 131, rising.end(), 1);
  check("late views brighter", {.columns = 24, .rows = 16, .views = 140, .volume = {12, 9, 20}}, rising);
}

TEST_P(Cone, TakesDetectorsThatLean) {
  for (const double degrees : {0.01, 1.0, -3.0, 20.0}) {
    check(fmt::format("roll {}", degrees), {.roll = degrees});
    check(fmt::format("tilt {}", degrees), {.tilt = degrees});
  }
  check("roll and tilt 20", leaning({}, 20));
  check("roll and tilt 20, thin", leaning({.volume = {2, 21, 37}}, 20));
  // Up to about this tilt, a GPU takes eight slices at a time as equally spaced.
  for (const double size : {1.0, 2.0}) {
    check(
        fmt::format("slight tilt, voxels of {}", size),
        {.columns = 90, .rows = 80, .voxel = {size, size, size}, .distance = 900 * size * size, .roll = 2, .tilt = 1});
  }
  for (const double degrees : {90.0, 180.0}) check(fmt::format("roll {}", degrees), {.roll = degrees});
  check_each_form("wobble", {.wobble = 1.5});
}

TEST_P(Cone, TakesVoxelsOfAnySize) {
  for (const double size : {0.1, 0.5, 1.0, 1.7, 2.3, 2.6, 4.0, 20.0}) {
    const Shape volume = size < 10 ? Shape{34, 18, 35} : Shape{17, 9, 18};
    check_each_form(fmt::format("voxels of {}", size), {.columns = Index(size * double(volume[2])) + 9,
                                                        .rows = Index(size * double(volume[0])) + 4,
                                                        .views = 5,
                                                        .volume = volume,
                                                        .voxel = {size, size, size},
                                                        .distance = 150 * std::max(size, 1.0)});
  }
}

TEST_P(Cone, TakesAnyGrid) {
  check_each_form("tall voxels", {.rows = 90, .views = 5, .voxel = {2.4, 0.4, 0.7}});
  check_each_form("flat voxels", {.columns = 120, .views = 5, .voxel = {0.3, 1.1, 3.1}});
  check_each_form("flipped slices", {.views = 5, .voxel = {-1, 1, 1}});
  check_each_form("flipped y and x", {.views = 5, .voxel = {1, -1.2, -0.9}});
  check_each_form("turned about the axis", {.views = 5, .turn = {0, 33, 0}});
  check_each_form("y along the axis", {.views = 5, .turn = {90, 0, 0}});
  check_each_form("x along the axis", {.views = 5, .turn = {0, 0, 90}});
  check_each_form("slightly oblique", {.views = 5, .turn = {2, 1, -1}});
  check_each_form("oblique", {.views = 5, .turn = {30, 20, -25}});
}

TEST_P(Cone, TakesVolumesThatLeaveTheBeam) {
  check_each_form("overfilled", {.columns = 19, .rows = 11, .views = 5, .volume = {70, 40, 70}});
  check_each_form("across the top", {.views = 5, .middle = {9, 22, -7}});
  check_each_form("across the bottom", {.views = 5, .middle = {0, -24, 0}});
  check_each_form("above", {.views = 3, .middle = {0, 90, 0}, .blank = true});
  check_each_form("far below", {.views = 3, .middle = {0, -1e11, 0}, .blank = true});
  check_each_form("beside", {.views = 1, .middle = {90, 0, 0}, .blank = true});
  check_each_form("behind the source", {.views = 1, .middle = {0, 0, 300}, .blank = true});
  check_each_form("round the source", {.views = 5, .volume = {20, 70, 66}, .distance = 25.3});
}

TEST_P(Cone, TakesWideCones) {
  check_each_form("wide cone", {.columns = 110, .rows = 120, .views = 7, .volume = {64, 33, 35}, .distance = 50});
  check_each_form("high in a wide cone", {.rows = 400, .views = 7, .middle = {0, 140, 0}});
}

// A GPU stages most views of each block, and leaves those that come too near or look too large to another kernel.
const Scene sixty_degrees{
    .columns = 160, .rows = 90, .views = 7, .volume = {66, 114, 114}, .voxel = {1.4, 1.4, 1.4}, .distance = 131};

TEST(ConeCoverage, IsWholeForANarrowConeAndMostOfAWideOne) {
  const auto coverage = [](const Scene& scene, double most_pixels) {
    const Fdk plan = plan_of(scene);
    const Shape block{32, 16, 16};
    return coverage_of(plan, block, window_bounds(plan, block),
                       [&](const Footprint& largest) { return largest.longer() <= most_pixels; });
  };
  EXPECT_TRUE(coverage({}, 123).whole);
  EXPECT_EQ(coverage({}, 10).share, 0);
  const Coverage wide = coverage(sixty_degrees, 123);
  EXPECT_FALSE(wide.whole);
  EXPECT_GT(wide.share, 0.8);
  EXPECT_LT(wide.share, 0.99);
}

TEST_P(Cone, TakesGridsWhoseCornersComeNearTheSource) {
  check("60 degrees", sixty_degrees);
  check("60 degrees, 1 degree", leaning(sixty_degrees, 1));
  const Scene long_grid{.columns = 40, .rows = 12, .views = 140, .volume = {9, 20, 150}, .distance = 85};
  check("a long grid, 140 views", long_grid);
  check("a long grid through the source", {.views = 4, .volume = {40, 20, 260}, .distance = 100.3});
  expect_same_in_slabs(device(), "60 degrees", sixty_degrees, {3, 33});
}

TEST_P(Cone, TakesParallelBeams) {
  check_each_form("parallel", {.views = 8, .parallel = true});
  check("parallel, roll 20", {.roll = 20, .parallel = true});
}

TEST_P(Cone, TakesFanBeams) {
  for (const double size : {0.3, 1.0, 2.6, 7.0}) {
    check(fmt::format("fan, voxels of {}", size),
          {.columns = 301, .rows = 1, .views = 19, .volume = {1, 70, 67}, .voxel = {1, size, size}, .distance = 500});
  }
  check("fan, 300 views", {.rows = 1, .views = 300, .volume = {1, 40, 41}});
  check("fan, 3 slices", {.rows = 1, .volume = {3, 21, 37}});
  for (const double distance : {230.0, 160.3}) {
    check(fmt::format("fan, source at {}", distance), {.columns = 400,
                                                       .rows = 1,
                                                       .views = 131,
                                                       .volume = {1, 200, 190},
                                                       .voxel = {1, 1.4, 1.4},
                                                       .distance = distance});
  }
  check("fan, 9 slices", {.rows = 1, .volume = {9, 21, 37}});
  check_each_form("two rows", {.rows = 2});
}

TEST_P(Cone, TakesAwkwardSizes) {
  for (const Shape volume :
       {Shape{1, 1, 1}, {1, 17, 33}, {7, 15, 31}, {8, 16, 32}, {9, 1, 65}, {33, 35, 1}, {70, 17, 33}}) {
    const Scene scene{.rows = 75, .views = 4, .volume = volume};
    const std::string name = fmt::format("{} x {} x {}", volume[0], volume[1], volume[2]);
    check(name + ", upright", scene);
    check(name + ", 1 degree", leaning(scene, 1));
  }
  for (const Index columns : {1, 2, 7}) {
    check_each_form(fmt::format("{} columns", columns), {.columns = columns, .rows = 5, .volume = {9, 8, 11}});
  }
}

TEST_P(Cone, TakesAnyNumberOfViews) {
  for (const Index views : {1, 7, 9, 130, 300}) {
    check_each_form(fmt::format("{} views", views),
                    {.columns = 30, .rows = 14, .views = views, .volume = {12, 17, 33}});
  }
  check("16385 views", {.columns = 6, .rows = 5, .views = 16385, .volume = {8, 2, 3}, .voxel = {0.5, 1, 1}});
  check("16385 views, fan", {.columns = 6, .rows = 1, .views = 16385, .volume = {1, 3, 3}});
}

TEST_P(Cone, KeepsPositionsPreciseAtTheEndOfAVeryLargeDetector) {
  for (const Index size : {512, 8192}) {
    const double end = double(size) / 2 - 20;
    for (const auto& [slices, degrees] : {std::pair{9, 0.0}, {9, 1.0}, {3, 0.0}}) {
      const std::string form = fmt::format("{} slices, {} degrees", slices, degrees);
      const ConeView axes = views_of({1, 1, end, end, 0, 0, degrees, -degrees}, std::array{0.0}).front();
      Scene scene = leaning({.columns = size, .rows = 12, .views = 2, .volume = {slices, 7, 33}}, degrees);
      scene.distance = 3 * end;
      scene.middle = axes.column_step;
      check(fmt::format("{} columns, {}", size, form), scene);
      std::swap(scene.columns, scene.rows);
      scene.middle = axes.row_step;
      check(fmt::format("{} rows, {}", size, form), scene);
    }
  }
}

TEST_P(Cone, FindsWindowsFarDownADetector) {
  check("row 150,000",
        {.columns = 8, .rows = 150'020, .views = 1, .volume = {9, 5, 7}, .distance = 1e6, .middle = {0, 74'990, 0}});
}

TEST_P(Cone, KeepsPositionsPreciseAtHugeIndices) {
  constexpr Index slices = 40'000'003;
  const Scene tall{.views = 5, .volume = {slices, 17, 33}, .middle = {0, 20.3 - slices / 2.0, 0}};
  for (const Index depth : {40, 3}) {
    expect_matches_oracle(device(), fmt::format("last {} slices", depth), tall, {1}, {slices - depth, slices});
  }
  expect_matches_oracle(device(), "last slices, 1 degree", leaning(tall, 1), {1}, {slices - 40, slices});
  check_each_form("end of long rows", {.views = 1, .volume = {8, 1, 30'001}, .middle = {-14'980.3, 0, 0}});
}

TEST_P(Cone, KeepsTheColumnsThatItIsTold) {
  check_each_form("kept beyond the left", {.columns = 31, .axis_offset = -10, .beyond = {-22, 0}});
  check_each_form("kept beyond the right", {.columns = 31, .axis_offset = 10, .beyond = {0, 23}});
  check("kept within", {.beyond = {17, -20}});
  check("kept beyond extrapolation", {.columns = 21, .extrapolation = {5, 3}, .beyond = {-11, 9}});
}

TEST_P(Cone, WeighsAndFiltersAsPlanned) {
  using enum Redundancy::Kind;
  check_each_form("short scan", {.redundancy = {short_scan, 0.25F}});
  check("displaced", {.redundancy = {displaced, 0.07F}});
  check("displaced the other way", {.redundancy = {displaced, -0.07F}});
  check_each_form("column taps", {.column_taps = {0.4F, 0.25F, 0.08F, -0.03F}});
  check("taps past every row", {.rows = 5, .column_taps = std::vector(9, 0.1F)});
  for (const Padding padding : {Padding::zero, Padding::edge}) {
    const std::string name = padding == Padding::edge ? "edge padding" : "zero padding";
    check(name, {.padding = padding, .beyond = {-5, 5}});
    check(name + ", extrapolated", {.columns = 30, .extrapolation = {29, 12}, .padding = padding});
    check(name + ", extrapolated by one", {.columns = 30, .extrapolation = {1, 0}, .padding = padding});
  }
  for (const int padded : {125, 143, 154}) check(fmt::format("padded to {}", padded), {.views = 3, .padded = padded});
  check_each_form("everything", {.wobble = 0.5,
                                 .redundancy = {displaced, 0.1F},
                                 .column_taps = {0.5F, 0.25F},
                                 .extrapolation = {9, 14},
                                 .padding = Padding::edge,
                                 .beyond = {-20, 0}});
}

TEST_P(Cone, GivesTheSameVolumeInAnySlabs) {
  const auto split = [](const std::string& name, const Scene& scene) {
    expect_same_in_slabs(device(), name, scene, {1, 5, 32, 33, 64});
  };
  const Scene plain{.columns = 45, .rows = 70, .views = 7, .volume = {70, 18, 35}};
  split("upright", plain);
  split("1 degree", leaning(plain, 1));
  split("20 degrees", leaning(plain, 20));
  split("column taps", {.rows = 70, .views = 3, .volume = plain.volume, .column_taps = {0.5F, 0.2F, 0.05F}});
  split("flipped and overfilled", {.views = 3, .volume = plain.volume, .voxel = {-1.7, 1.7, 1.7}});
  split("fine voxels", {.rows = 9, .views = 3, .volume = plain.volume, .voxel = {0.1, 0.1, 0.1}});
  split("coarse voxels", {.rows = 250, .views = 3, .volume = {70, 9, 17}, .voxel = {3.5, 3.5, 3.5}});
  split("wide cone", {.rows = 150, .views = 3, .volume = plain.volume, .distance = 40});
  expect_same_in_slabs(device(), "140 views", {.columns = 20, .rows = 40, .views = 140, .volume = {40, 5, 17}},
                       {9, 33});
}

TEST_P(Cone, TakesFewerViewsAtATimeThanItCould) {
  for (const Scene& scene : {Scene{.views = 11}, leaning({.views = 11}, 1)}) {
    Fdk plan = plan_of(scene);
    const Volume noise = noise_for(plan, 5);
    for (const Precision precision : {Precision::standard, Precision::high}) {
      plan.precision = precision;
      ConeRunner runner(device(), plan, {0, plan.volume[0]}, plan.volume[0]);
      for (const Index views : {1, 3}) {
        EXPECT_LT(difference(runner.reconstruct(noise, views), runner.reconstruct(noise)), tolerance_of(precision))
            << "roll " << scene.roll << ", precision " << int(precision) << ", " << views << " views";
      }
    }
  }
}

TEST_P(Cone, GivesTheSameBitsWhateverItsWorkspaceHeldBefore) {
  const Scene plain{.columns = 24, .rows = 30, .views = 131, .volume = {37, 9, 33}};
  for (const Scene& scene : {plain, leaning(plain, 1)}) {
    Fdk plan = plan_of(scene);
    const Volume noise = noise_for(plan, 3);
    for (const Precision precision : {Precision::standard, Precision::high}) {
      plan.precision = precision;
      for (const Index depth : {5, 32}) {
        ConeRunner reused(device(), plan, {0, 37}, depth);
        reused.reconstruct(noise_for(plan, 4, {1e12F}));
        EXPECT_EQ(difference(reused.reconstruct(noise), reconstruct(device(), plan, noise, depth)), 0)
            << "roll " << scene.roll << ", precision " << int(precision) << ", depth " << depth;
      }
    }
  }
}

// The places are exact in float32, and the limits lie between them, so rounding cannot move a voxel across.
TEST_P(Cone, MasksTheVoxelsOutsideTheFieldOfView) {
  const FieldOfView field{.radius = 17.3F, .top = 12.37F, .top_slope = 0.21F, .bottom = -9.13F, .bottom_slope = 0.13F};
  expect_masks(device(), field, {{{0, 0, 1, -18}, {1, 0, 0, -20}, {0, 1.5F, 0, -15}}},
               {Range{7, 36}, Range{0, 21}, Range{0, 37}});
  expect_masks(device(), field, {{{0.5F, 0, 0.25F, -20}, {0, -1, 0.125F, 3}, {-0.25F, 0.5F, 0, 0}}},
               {Range{3, 4}, Range{0, 33}, Range{0, 131}});
}

INSTANTIATE_FOR_EVERY_DEVICE(Cone);

}  // namespace
}  // namespace raymill::test
