// Every kernel against the float64 model, at awkward sizes.
#include <fmt/core.h>

#include <random>

#include "core/memory_io.hpp"
#include "engine/runner.hpp"
#include "jobs/projector_geometry.hpp"
#include "jobs/projector_pass.hpp"
#include "kernels/instruction_sets.hpp"
#include "oracle.hpp"
#include "scenes.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using project::Direction;
using project::Kind;

class ShallowPass final : public Pass {
 public:
  ShallowPass(const project::Plan& plan, Direction direction, Index most) : pass_(plan, direction), most_(most) {}

  [[nodiscard]] Index items() const override { return pass_.items(); }
  [[nodiscard]] Batch batch(const Range& items) const override { return pass_.batch(items); }
  [[nodiscard]] std::vector<Index> depths(const Device& device) const override {
    std::vector<Index> depths = pass_.depths(device);
    std::erase_if(depths, [&](Index depth) { return depth > most_; });
    return depths;
  }
  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    return pass_.program(device, depth, layout);
  }

 private:
  ProjectorPass pass_;
  Index most_;
};

class ProjectorKernels : public EveryDevice {
 protected:
  static std::vector<float> apply(const project::Plan& plan, Direction direction, std::vector<float> input,
                                  Index most_depth = 1024) {
    const bool forward = direction == Direction::forward;
    const Shape shape = forward ? plan.projections : plan.volume;
    const DeviceArray<float> from(device(), forward ? plan.volume : plan.projections, std::move(input));
    const DeviceArray<float> to(device(), shape, std::vector<float>(count_of(shape), NAN));
    const Control control;
    ArraySink sink(to.array());
    Runner({}, control, ".")
        .run(ShallowPass(plan, direction, most_depth), ArraySource(from.array()), sink, {shared_device()}, "", "");
    return to.download();
  }

  /// The CPU has only one.
  static std::vector<Precision> precisions() {
    if (!device().is_gpu()) return {Precision::high};
    return {Precision::standard, Precision::high};
  }

  static void check(Scene scene, Kind kind, Precision precision = Precision::high) {
    scene.job.precision = precision;
    const project::Setup setup = projector_setup(scene.shape, scene.job);
    const project::Plan plan(setup);
    ASSERT_EQ(plan.kind, kind);
    const std::vector<float> volume = noise(plan.volume);
    const std::vector<float> views = noise(plan.projections, 2);
    const std::vector<double> projected = exact_forward(setup, volume);
    const std::vector<double> spread = exact_back(setup, views);
    const bool exact = precision == Precision::high;
    const auto compare = [&] {
      const std::vector<float> y = apply(plan, Direction::forward, volume);
      const double forward = relative_error(y, projected);
      const double back = relative_error(apply(plan, Direction::back, views), spread);
      const double mismatch = inner_product(volume, apply(plan, Direction::back, y)) / inner_product(y, y) - 1;
      EXPECT_LT(forward, exact ? 2e-5 : 1e-3);
      EXPECT_LT(back, exact ? 2e-5 : 1e-3);
      EXPECT_NEAR(mismatch, 0, exact ? 1e-5 : 1e-4);
      EXPECT_EQ(apply(plan, Direction::forward, volume), y);
      RecordProperty(fmt::format("errors_{}_{}", count_of(plan.volume), exact ? "high" : "default"),
                     fmt::format("{:.1e} {:.1e} {:.1e}", forward, back, mismatch));
    };
    device().is_gpu() ? compare() : for_each_instruction_set(compare);
  }
};

TEST_P(ProjectorKernels, ParallelBeamAtEveryDepth) {
  for (const Precision precision : precisions()) {
    for (const Index slices : {1, 5, 19, 67}) {
      SCOPED_TRACE(slices);
      Scene scene = parallel_scene({24, slices, slices == 1 ? 141 : 27}, 360);
      scene.job.center = 0.47 * double(scene.shape[2]);
      scene.job.scan.pixel_size = 0.3;
      check(scene, Kind::level, precision);
    }
  }
}

TEST_P(ProjectorKernels, ParallelBeamWithMoreSourcesThanASweep) {
  Scene wide = parallel_scene({3, 5, 1100});
  wide.job.parallel.region = Region{{540, 560}, {0, 1100}};
  for (const Precision precision : precisions()) {
    check(wide, Kind::level, precision);
    check(parallel_scene({2200, 5, 5}), Kind::level, precision);
  }
}

TEST_P(ProjectorKernels, ParallelBeamOfOneValue) { check(parallel_scene({1, 1, 1}), Kind::level); }

TEST_P(ProjectorKernels, ParallelBeamWithLiftedViews) {
  Scene scene = parallel_scene({9, 21, 30});
  for (int view = 0; view < 9; ++view) scene.job.scan.shift_values.push_back({std::sin(view), 2 * std::cos(view)});
  check(scene, Kind::upright);
  scene.job.parallel.center_slope = 0.02;
  check(scene, Kind::general);
}

TEST_P(ProjectorKernels, UprightCone) { check(cone_scene({16, 45, 39}, {33, 41, 27}, 1, 70), Kind::upright); }
TEST_P(ProjectorKernels, UprightTall) { check(cone_scene({5, 290, 11}, {9, 281, 10}, 1, 900), Kind::upright); }
TEST_P(ProjectorKernels, UprightFine) { check(cone_scene({7, 17, 15}, {50, 61, 47}, 0.23, 40), Kind::upright); }
TEST_P(ProjectorKernels, UprightCoarse) { check(cone_scene({7, 90, 61}, {11, 19, 13}, 4.3, 200), Kind::upright); }
TEST_P(ProjectorKernels, UprightWideFan) { check(cone_scene({11, 20, 60}, {30, 18, 30}, 1, 44), Kind::upright); }

TEST_P(ProjectorKernels, UprightWithMoreSourcesThanASweep) {
  check(cone_scene({530, 16, 7}, {6, 16, 5}, 1, 50), Kind::upright);
  check(cone_scene({4, 16, 9}, {7, 16, 300}, 1, 900), Kind::upright);
}

TEST_P(ProjectorKernels, UprightWithRowsAgainstSlices) {
  Scene scene = cone_scene({8, 25, 31}, {23, 22, 21}, 1, 80);
  scene.job.output = "keeps-the-grid.mha";
  scene.job.cone.grid.direction = {{0.8, 0, 0.6, 0, -1, 0, 0.6, 0, -0.8}};
  check(scene, Kind::upright);
}

TEST_P(ProjectorKernels, Tilted) { check(tilted(cone_scene({16, 45, 39}, {33, 41, 27}, 1, 70), 1, 2), Kind::general); }
TEST_P(ProjectorKernels, TiltedFar) {
  check(tilted(cone_scene({9, 40, 39}, {23, 21, 27}, 1, 70), 30, -20), Kind::general);
}
TEST_P(ProjectorKernels, TiltedFine) {
  check(tilted(cone_scene({7, 17, 15}, {50, 61, 47}, 0.23, 40), 3, 1), Kind::general);
}
TEST_P(ProjectorKernels, TiltedCoarse) {
  check(tilted(cone_scene({7, 90, 61}, {11, 19, 13}, 4.3, 200), -3, 1), Kind::general);
}

TEST_P(ProjectorKernels, TiltedWithMoreSourcesThanASweep) {
  check(tilted(cone_scene({530, 16, 7}, {6, 16, 5}, 1, 50), 1, 1), Kind::general);
  check(tilted(cone_scene({4, 270, 9}, {7, 16, 300}, 1, 900), 0.2, 1), Kind::general);
}

TEST_P(ProjectorKernels, RaysAlongTheSlicesAxis) {
  Scene scene = cone_scene({12, 25, 31}, {23, 22, 21}, 1, 80);
  scene.job.cone.grid.direction = {{0, 1, 0, 1, 0, 0, 0, 0, 1}};
  check(scene, Kind::upright);
  check(tilted(scene, 2, -1), Kind::general);
}

TEST_P(ProjectorKernels, FanBeamAndThinDetectors) {
  check(cone_scene({24, 1, 131}, {101, 1, 97}, 1.1, 200), Kind::fan);
  check(cone_scene({12, 5, 71}, {51, 4, 57}, 1, 150), Kind::general);
}

TEST_P(ProjectorKernels, ManyHeightsToARow) {
  Scene scene = cone_scene({3, 20, 9}, {7, 1300, 8}, 1, 90);
  scene.job.cone.grid.spacing = {{1, 0.014, 1}};
  check(scene, Kind::upright);
  check(tilted(scene, 2, 1), Kind::general);
}

// Thin batches show whether each is given all the rows or slices that it sees.
TEST_P(ProjectorKernels, AnyGeometryInThinBatches) {
  std::mt19937 random(5);
  const auto between = [&](double low, double high) { return low + (high - low) * double(random()) * 0x1p-32; };
  const auto count = [&](double low, double high) { return Index(between(low, high)); };
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Index slices = count(2, 40);
    Scene scene =
        cone_scene({3, count(2, 30), count(30, 50)}, {count(2, 30), slices, count(2, 30)}, 1, between(60, 90));
    scene.job.scan.angles = AngleSpan{between(0, 90), 400};
    scene.job.cone.grid.spacing = {{between(0.3, 2.5), between(0.3, 2.5), between(0.3, 2.5)}};
    const project::Setup setup = projector_setup(scene.shape, tilted(scene, between(-44, 44), between(-15, 15)).job);
    const project::Plan plan(setup);
    const std::vector<float> volume = noise(plan.volume);
    const std::vector<float> views = noise(plan.projections, 2);
    const Index depth = trial % 2 == 0 ? 1 : 64;
    EXPECT_LT(relative_error(apply(plan, Direction::forward, volume, depth), exact_forward(setup, volume)), 2e-5);
    EXPECT_LT(relative_error(apply(plan, Direction::back, views, depth), exact_back(setup, views)), 2e-5);
  }
}

TEST_P(ProjectorKernels, SlicesOfAnyScaleKeepToThemselves) {
  const Scene scene = parallel_scene({10, 8, 33});
  const project::Plan plan(projector_setup(scene.shape, scene.job));
  std::vector<float> volume = noise(plan.volume);
  std::vector<float> expected = apply(plan, Direction::forward, volume);
  const std::array<float, 4> scales{0x1p-70F, 0x1p70F, 0, NAN};
  for (Index i = 0; i < std::ssize(volume); ++i) volume[i] *= scales[i / (33 * 33) % 4];
  const std::vector<float> found = apply(plan, Direction::forward, volume);
  for (Index i = 0; i < std::ssize(found); ++i) {
    const float scale = scales[i / 33 % 4];
    ASSERT_TRUE(std::isnan(scale) ? std::isnan(found[i]) : found[i] == expected[i] * scale) << i;
  }
}

INSTANTIATE_WITHOUT_OPENCL(ProjectorKernels);

}  // namespace
}  // namespace raymill::test
