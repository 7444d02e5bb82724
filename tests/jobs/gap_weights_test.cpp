#include "filter/gap_weights.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>
#include <random>

namespace raymill {
namespace {

using std::numbers::pi;
using testing::DoubleNear;
using testing::Each;
using testing::Pointwise;

GapWeights in_degrees(std::vector<double> angles) {
  for (double& angle : angles) angle *= pi / 180;
  GapWeights result = gap_weights(angles, pi);
  for (double& weight : result.weights) weight *= 180 / pi;
  result.missing *= 180 / pi;
  return result;
}

std::vector<double> steps(int count, double step) {
  std::vector<double> angles(count);
  for (int i = 0; i < count; ++i) angles[i] = float(i * step);  // As files store them.
  return angles;
}

TEST(GapWeights, UnevenUnsortedAndRepeatedAngles) {
  EXPECT_THAT(in_degrees({90, 0, 30, 210, -40}).weights, Pointwise(DoubleNear(1e-9), {55.0, 35.0, 22.5, 22.5, 45.0}));
}

TEST(GapWeights, BothEndsOfAHalfTurnShare) {
  const auto weights = in_degrees(steps(181, 1)).weights;
  EXPECT_NEAR(weights.front(), 0.5, 1e-9);
  EXPECT_NEAR(weights[90], 1, 1e-9);
  EXPECT_NEAR(weights.back(), 0.5, 1e-9);
}

TEST(GapWeights, SeveralTurnsShareEqually) {
  EXPECT_THAT(in_degrees(steps(2400, 0.3)).weights, Each(DoubleNear(0.075, 1e-4)));
}

TEST(GapWeights, RandomAnglesLeaveNoWedge) {
  std::mt19937 random(3);
  std::vector<double> angles(500);
  for (double& angle : angles) angle = std::uniform_real_distribution(-360.0, 360.0)(random);
  const GapWeights result = in_degrees(angles);
  EXPECT_EQ(result.missing, 0);
  EXPECT_NEAR(std::accumulate(result.weights.begin(), result.weights.end(), 0.0), 180, 1e-9);
}

TEST(GapWeights, ViewsBesideAWedgeGetTheUsualStep) {
  const GapWeights result = in_degrees(steps(120, 1));
  EXPECT_THAT(result.weights, Each(DoubleNear(1, 1e-9)));
  EXPECT_NEAR(result.missing, 60, 1e-9);
}

}  // namespace
}  // namespace raymill
