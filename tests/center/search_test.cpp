// The search for the axis, against phantoms whose axis is known.
#include <gmock/gmock.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <cmath>

#include "center/phantoms.hpp"

namespace raymill::test {
namespace {

using testing::HasSubstr;

Phantom flawed(Random& random, const Shape& shape, double degrees, double center, double slope = 0) {
  Phantom phantom = parallel_phantom(random, shape, random_arc(random, shape[0], degrees), center, slope);
  add_flaws(random, phantom);
  return phantom;
}

std::string refusal_of(const Phantom& phantom) {
  try {
    return std::to_string(Engine().find_center(phantom.arrays(), phantom.job).estimate->column);
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(ParallelCenter, FindsRandomPhantomsAndIsNeverConfidentlyWrong) {
  Random random(1);
  int close = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto columns = Index(uniform(random, 128, 256));
    const double center = double(columns) * uniform(random, 0.25, 0.75);
    const auto found = search(flawed(random, {180, 2, columns}, trial % 4 == 0 ? 360 : 180, center));
    if (!found) continue;
    EXPECT_NEAR(found->column, center, 1) << trial;
    EXPECT_FALSE(found->slope);
    close += std::abs(found->column - center) <= 0.25 ? 1 : 0;
  }
  EXPECT_GE(close, 190);
}

TEST(ParallelCenter, FindsHalfAcquisitionAtEitherEdge) {
  Random random(2);
  for (const double center : {24.3, 40.75, 215.6, 231.1}) {
    for (const Index views : {360, 361}) {
      EXPECT_NEAR(search(flawed(random, {views, 4, 256}, 360, center)).value().column, center, 0.25);
    }
  }
}

TEST(ParallelCenter, TakesUnevenUnsortedAndRepeatedAngles) {
  Random random(3);
  for (const double arc : {180, 200, 360, 720}) {
    std::vector<double> angles = random_arc(random, 240, arc);
    for (double& angle : angles) angle += uniform(random, -0.3, 0.3);
    std::ranges::shuffle(angles, random);
    angles.insert(angles.end(), 3, angles.front());
    EXPECT_NEAR(search(parallel_phantom(random, {243, 1, 160}, angles, 71.3)).value().column, 71.3, 0.15) << arc;
  }
}

TEST(ParallelCenter, DoesNotDependOnScaleOrThreads) {
  Random random(4);
  Phantom phantom = flawed(random, {180, 40, 128}, 180, 70.2);
  const double column = search(phantom).value().column;
  const tbb::global_control alone(tbb::global_control::max_allowed_parallelism, 1);
  for (const float scale : {1.0F, 0x1p-60F, 0x1p120F}) {
    for (float& value : phantom.values) value *= scale;
    EXPECT_EQ(search(phantom).value().column, column);
  }
}

TEST(ParallelCenter, ReportsATiltAndFollowsAStatedOne) {
  Random random(5);
  Phantom phantom = flawed(random, {180, 96, 128}, 360, 60.4, -0.03);
  CenterEstimate found = search(phantom).value();
  EXPECT_NEAR(found.column, 60.4, 0.1);
  EXPECT_NEAR(found.slope.value(), -0.03, 0.002);
  phantom.job.recon.parallel.center_slope = -0.03;
  found = search(phantom).value();
  EXPECT_NEAR(found.column, 60.4, 0.1);
  EXPECT_FALSE(found.slope);
}

TEST(ParallelCenter, FindsASampleThatLiesBetweenTheFirstBands) {
  Random random(6);
  Phantom phantom = parallel_phantom(random, {90, 128, 64}, random_arc(random, 90, 360), 30.6);
  for (Index line = 0; line < 90 * 128; ++line) {
    if (line % 128 != 64) std::fill_n(&phantom.values[line * 64], 64, 0);
  }
  EXPECT_NEAR(search(phantom).value().column, 30.6, 0.15);
}

TEST(ParallelCenter, RefusesWhatHasNoAnswer) {
  Random random(7);
  for (int trial = 0; trial < 20; ++trial) {
    Phantom blank = flawed(random, {120, 2, 128}, trial % 2 == 0 ? 180 : 360, 60);
    std::ranges::fill(blank.values, 0.3F);
    EXPECT_THAT(refusal_of(blank), HasSubstr("too little"));
    std::ranges::fill(blank.values, 0);
    add_flaws(random, blank);
    EXPECT_THAT(refusal_of(blank), HasSubstr("--center"));
    EXPECT_THAT(refusal_of(flawed(random, {120, 2, 128}, 360, -uniform(random, 3, 30))), HasSubstr("--sweep"));
  }
  EXPECT_THAT(refusal_of(flawed(random, {120, 2, 128}, 100, 60)), HasSubstr("opposite"));
}

TEST(ParallelCenter, DoubtsNoRightArcAndLeavesOutNoGoodView) {
  Random random(13);
  for (int trial = 0; trial < 40; ++trial) {
    const Phantom phantom = flawed(random, {180, 2, 128}, trial % 2 == 0 ? 360 : 180, uniform(random, 40, 88));
    EXPECT_THAT(Engine().find_center(phantom.arrays(), phantom.job).warnings, testing::IsEmpty()) << trial;
  }
}

TEST(ParallelCenter, RefusesTwoEqualAnswers) {
  Random random(8);
  Phantom phantom = parallel_phantom(random, {120, 2, 128}, random_arc(random, 120, 360), 50);
  for (Index view = 0; view < 120; ++view) {
    float* row = &phantom.values[view * 256];
    std::reverse_copy(row, row + 128, row + 128);
  }
  EXPECT_THAT(refusal_of(phantom), HasSubstr("equally well"));
}

TEST(ParallelCenter, KeepsToItsMemoryAndCanBeCancelled) {
  Random random(9);
  Phantom phantom = flawed(random, {120, 8, 128}, 180, 60);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW((void)Engine().find_center(phantom.arrays(), phantom.job, {.stop = stop.get_token()}), Cancelled);
  phantom.job.recon.run.memory = 100'000;
  EXPECT_THAT(refusal_of(phantom), HasSubstr("--memory"));
}

TEST(ParallelCenter, IsTheDefaultForArrays) {
  Random random(10);
  Phantom phantom = flawed(random, {120, 1, 96}, 360, 41.3);
  std::vector<float> found(96 * 96);
  std::vector<float> stated = found;
  const auto run = [&](std::vector<float>& voxels) {
    const Array volume{.data = voxels.data(), .type = DataType::float32, .shape = {1, 96, 96}};
    return Engine().reconstruct(phantom.arrays(), volume, phantom.job.recon);
  };
  const ReconReport report = run(found);
  EXPECT_NEAR(report.center, 41.3, 0.1);
  EXPECT_GT(report.center_estimate.value().confidence, 0.5);
  phantom.job.recon.center = report.center;
  EXPECT_FALSE(run(stated).center_estimate);
  EXPECT_EQ(found, stated);
}

Circle circle_of(double center, double roll) { return {200, 400, 1, 1, center, 23.5, roll}; }

TEST(ConeCenter, FindsColumnAndDirectionInWholeDisplacedAndShortScans) {
  Random random(11);
  int answers = 0;
  for (const auto& [arc, center] : {std::pair(360.0, 70.3), {360.0, 28.6}, {360.0, 97.2}, {200.0, 60.1}}) {
    for (const bool reversed : {false, true}) {
      Phantom phantom = cone_phantom(random, {120, 48, 128}, random_arc(random, 120, arc), circle_of(center, 0));
      add_flaws(random, phantom);
      for (double& angle : std::get<std::vector<double>>(phantom.job.recon.scan.angles)) angle *= reversed ? -1 : 1;
      const auto found = search(phantom);
      if (!found) continue;  // A narrow overlap may hold nothing but the smooth body.
      ++answers;
      EXPECT_NEAR(found->column, center, 0.15) << arc;
      EXPECT_EQ(found->reversed, reversed) << arc << " " << center;
      EXPECT_FALSE(found->roll);
    }
  }
  EXPECT_GE(answers, 7);
}

}  // namespace
}  // namespace raymill::test
