#include <cmath>

#include "steps/oracles.hpp"

namespace raymill::test {
namespace {

class RetrievingPhase : public StepTest {
 protected:
  static Preprocessing steps_for(const Shape& shape, const PaganinFilter& filter,
                                 Domain domain = Domain::transmission) {
    Preprocessing steps = bare_steps(shape, domain);
    steps.paganin.emplace(filter, shape[1], shape[2], domain);
    return steps;
  }
};

TEST_P(RetrievingPhase, MatchesATwoDimensionalTransform) {
  const std::vector<std::pair<Shape, PaganinFilter>> cases{
      {{3, 70, 83}, {20, 20}}, {{2, 90, 30}, {35, 12, 0.7, 1.5}}, {{35, 1, 50}, {30, 30}}, {{1, 5, 1}, {9, 40}}};
  for (const auto& [shape, filter] : cases) {
    const Stack scan = noise(shape, 0.4, 1);
    const Stack expected = oracle::retrieved(scan, filter, 128 * (shape[0] > 3 ? 1 : 2));
    for_each_variant([&] { EXPECT_TRUE(agree(run(steps_for(scan.shape, filter), scan), expected, 1e-4)); });
  }
}

TEST_P(RetrievingPhase, LineIntegralsGiveWhatTheirTransmissionGives) {
  const Stack scan = noise({5, 20, 45}, 0.1, 1.2);
  const auto attenuation = [](double transmission) { return -std::log(transmission); };
  const Stack expected = run(steps_for(scan.shape, {15, 15}), scan).mapped(attenuation);
  for_each_variant([&] {
    EXPECT_TRUE(
        agree(run(steps_for(scan.shape, {15, 15}, Domain::line_integrals), scan.mapped(attenuation)), expected, 3e-6));
  });
}

TEST_P(RetrievingPhase, RecoversTheThicknessOfASphereFromItsFresnelPattern) {
  constexpr double radius = 60;
  constexpr double thickest = 0.1;
  constexpr PaganinFilter filter{30, 30};
  const Stack sphere({1, 256, 256}, [](Index /*view*/, Index row, Index column) {
    return thickest * std::sqrt(std::max(1 - std::pow(std::hypot(row - 128, column - 128) / radius, 2), 0.0));
  });
  const Stack pattern = oracle::fresnel_pattern(sphere, 200, filter.length_in_rows);
  Preprocessing steps = steps_for(sphere.shape, filter);
  steps.correction.rules.take_logarithm = true;
  const Stack found = run(steps, pattern);
  double worst_fringe = 0;
  for (Index column = 0; column < 256; ++column) {
    const double truth = sphere(0, 128, column);
    worst_fringe = std::max(worst_fringe, std::abs(-std::log(pattern(0, 128, column)) - truth));
    if (std::abs(double(column - 128)) > 0.85 * radius) continue;
    EXPECT_NEAR(found(0, 128, column) / truth, 1, 0.02) << "column " << column;
  }
  EXPECT_GT(worst_fringe, thickest);
}

INSTANTIATE_FOR_EACH_BACKEND(RetrievingPhase);

}  // namespace
}  // namespace raymill::test
