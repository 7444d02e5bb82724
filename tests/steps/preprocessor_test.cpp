#include <algorithm>
#include <cmath>

#include "correct/flat_field.hpp"
#include "steps/oracles.hpp"

namespace raymill::test {
namespace {

double attenuation(double transmission) { return -std::log(transmission); }

std::shared_ptr<const std::vector<float>> table_of(const Stack& stack) {
  return std::make_shared<const std::vector<float>>(stack.values.begin(), stack.values.end());
}

/// Each bit of `switches` turns on a step.
Preprocessing combination(const Shape& shape, Domain domain, Stripes stripes, int switches) {
  Preprocessing steps = bare_steps(shape, domain);
  steps.correction.rules.take_logarithm = domain == Domain::transmission;
  if (stripes != Stripes::none) steps.stripes.emplace(StepOptions{.stripes = stripes}, half_turn(shape[0]), domain);
  if ((switches & 1) != 0) steps.zinger_threshold = 0.04F;
  if ((switches & 2) != 0) steps.paganin.emplace(PaganinFilter{14, 14}, shape[1], shape[2], domain);
  if ((switches & 4) != 0) steps.polynomial = {0.1F, 1, 0.2F};
  if ((switches & 4) != 0) steps.binning = {3, 2};
  return steps;
}

constexpr std::array every_method{Stripes::none, Stripes::vo, Stripes::sorting, Stripes::wavelet, Stripes::double_flat};

class Preparing : public StepTest {};

TEST_P(Preparing, BinsLineIntegralsAfterThePolynomial) {
  const Stack scan = noise({3, 13, 2500}, 0.1, 1.1);
  const Stack hardened = scan.mapped(attenuation).mapped([](double p) { return 0.5 + 2 * p - 0.25 * p * p * p; });
  for (const Binning binning : {Binning{1, 1}, Binning{6, 6}, Binning{1, 4}, Binning{7, 1}, Binning{2300, 13}}) {
    const Preprocessing steps{.raw = scan.shape, .binning = binning, .polynomial = {0.5F, 2, 0, -0.25F}};
    for_each_variant([&] {
      EXPECT_TRUE(agree(process(device(), steps, scan, {{2, 2, 1, 2}}).stack, oracle::binned(hardened, binning), 5e-6))
          << binning.columns << " by " << binning.rows;
    });
  }
}

TEST_P(Preparing, BlendsSeriesOfFlatsByViewAndHoldsThemBeyond) {
  const Stack counts = noise({12, 5, 37}, 300, 900);
  const Stack dark = noise({1, 5, 37}, 90, 110, 2);
  const Stack responses = noise({3, 5, 37}, 900, 1300, 3);
  const std::vector<double> moments{1.5, 4, 9.5};
  const Stack expected(counts.shape, [&](Index view, Index row, Index column) {
    const Index later = view < 4 ? 1 : 2;
    const double share =
        std::clamp((double(view) - moments[later - 1]) / (moments[later] - moments[later - 1]), 0.0, 1.0);
    return attenuation((counts(view, row, column) - dark(0, row, column)) /
                       std::lerp(responses(later - 1, row, column), responses(later, row, column), share));
  });
  Preprocessing steps{
      .raw = counts.shape,
      .correction = {
          .rows = {0, 5}, .dark = table_of(dark), .response = table_of(responses), .blends = flat_blends(moments, 12)}};
  for_each_variant([&] { EXPECT_TRUE(agree(process(device(), steps, counts, {{5, 2, 3, 1}}).stack, expected, 1e-6)); });
  steps.zinger_threshold = 9;
  EXPECT_TRUE(agree(process(device(), steps, counts, {{5, 2, 3, 1}}).stack, expected, 1e-6));
}

TEST_P(Preparing, LevelsLimitsAndTheLeastSignalApplyWithoutRepair) {
  const Stack counts = noise({2, 2, 70}, 0, 1500);
  const auto check = [&](SampleRules rules, const std::function<double(double signal)>& expected) {
    rules.dark_level = 200;
    rules.response_level = 1000;
    for_each_variant([&] {
      const Processed found = process(device(), {.raw = counts.shape, .correction = {.rules = rules}}, counts);
      EXPECT_TRUE(agree(found.stack, counts.mapped([&](double count) { return expected(count - 200); }), 1e-6));
      EXPECT_EQ(found.counts.repaired + found.counts.clipped, 0);
    });
  };
  check({.least_signal = 1}, [](double signal) { return std::log(1000) - std::log(std::max(signal, 1.0)); });
  check({.clip_low = 0.125F, .clip_high = 1},
        [](double signal) { return attenuation(std::clamp(signal / 1000, 0.125, 1.0)); });
  check({.take_logarithm = false}, [](double signal) { return signal / 1000; });
}

TEST_P(Preparing, RemovesZingersInEitherDomain) {
  for (const Shape& shape : {Shape{9, 7, 75}, Shape{2, 1, 40}, Shape{2, 5, 1}, Shape{1, 2, 2}, Shape{2, 3, 1300}}) {
    const Stack scan = noise(shape, 0.3, 0.5);
    const Stack expected = oracle::without_zingers(scan, 0.04);
    for_each_variant([&] {
      const Preprocessing steps = combination(shape, Domain::transmission, Stripes::none, 1);
      EXPECT_TRUE(agree(run(steps, scan), expected.mapped(attenuation), 1e-6));
      const Preprocessing logged = combination(shape, Domain::line_integrals, Stripes::none, 1);
      EXPECT_TRUE(agree(run(logged, scan.mapped(attenuation)), expected.mapped(attenuation), 1e-6));
    });
  }
}

TEST_P(Preparing, RunsTheStepsInOrder) {
  Stack scan = striped_scan({6, 24, 70});
  scan(3, 10, 30) = 3;
  const Stack clean = oracle::without_stripes(oracle::without_zingers(scan, 0.04), {.stripes = Stripes::double_flat});
  const Stack expected = oracle::retrieved(clean, {14, 14}, 128).mapped(attenuation).mapped([](double p) {
    return 0.1 + p + 0.2 * p * p;
  });
  EXPECT_TRUE(agree(run(combination(scan.shape, Domain::transmission, Stripes::double_flat, 7), scan),
                    oracle::binned(expected, {3, 2}), 2e-4));
}

TEST_P(Preparing, PartsChangeNeitherValuesNorCounts) {
  Stack scan = striped_scan({21, 61, 80});
  for (Index row = 0; row < 60; ++row) scan(row % 21, row, 10 + row) = NAN;
  for (const Stripes stripes : every_method) {
    for (const int switches : {0, 1, 2, 4, 7}) {
      SCOPED_TRACE(testing::Message() << "stripes " << int(stripes) << ", switches " << switches);
      const Preprocessing steps = combination(scan.shape, Domain::transmission, stripes, switches);
      const Processed split = process(device(), steps, scan, {{13, 7, 8, 4}});
      EXPECT_TRUE(agree(split.stack, run(steps, scan), 5e-6));
      EXPECT_EQ(split.counts.repaired, 60);
    }
  }
}

TEST_P(Preparing, EveryCombinationStaysFiniteOnHostileSamples) {
  constexpr std::array<double, 10> hostile{NAN, INFINITY, -INFINITY, 0, 0, -1, 9e29, -9e29, 1e-42, 0.5};
  const Stack scan = noise({19, 6, 47}, 0, 9.99).mapped([&](double pick) { return hostile[std::size_t(pick)]; });
  for (const Domain domain : {Domain::transmission, Domain::line_integrals}) {
    for (const Stripes stripes : every_method) {
      for (int switches = 0; switches < 8; ++switches) {
        const Stack found = run(combination(scan.shape, domain, stripes, switches), scan);
        EXPECT_TRUE(agree(found, found.mapped([](double) { return 0; }), 1.001 * largest_sample))
            << "domain " << int(domain) << ", stripes " << int(stripes) << ", switches " << switches;
      }
    }
  }
}

INSTANTIATE_ON(Preparing, "cpu", "cuda", "opencl");

}  // namespace
}  // namespace raymill::test
