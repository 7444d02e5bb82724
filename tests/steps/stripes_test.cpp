#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "steps/oracles.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;

constexpr std::array methods{Stripes::sorting, Stripes::vo, Stripes::wavelet, Stripes::double_flat};

class RemovingStripes : public StepTest {
 protected:
  static Stack removed(const Stack& scan, const StepOptions& options, Domain domain = Domain::transmission,
                       std::vector<double> degrees = {}) {
    if (degrees.empty()) degrees = half_turn(scan.shape[0]);
    Preprocessing steps = bare_steps(scan.shape, domain);
    steps.stripes.emplace(options, degrees, domain);
    return run(steps, scan);
  }

  /// Where Vo's earlier stages leave two samples of a column equal to rounding, either may be ranked first.
  static void check(const Stack& scan, const StepOptions& options, Domain domain = Domain::transmission) {
    const Stack expected = oracle::without_stripes(scan, options, domain);
    const double tolerance = options.stripes == Stripes::sorting ? 0 : 1e-5;
    for_each_variant([&] {
      EXPECT_TRUE(agree(removed(scan, options, domain), expected, tolerance, options.stripes == Stripes::vo ? 1e-3 : 0))
          << "method " << int(options.stripes) << ", window " << options.stripe_window;
    });
  }
};

TEST_P(RemovingStripes, EachMethodMatchesItsOracle) {
  for (const Shape& shape : {Shape{97, 9, 131}, Shape{300, 2, 300}, Shape{40, 1, 1100}}) {
    for (const Stripes method : methods) check(striped_scan(shape), {.stripes = method});
  }
}

TEST_P(RemovingStripes, LineIntegralsOfAnySizeAreLevelledByDifferences) {
  const Stack scan = striped_scan({70, 2, 150}).mapped([](double value) { return float(-std::log(value)); });
  for (const Stripes method : methods) {
    check(scan, {.stripes = method}, Domain::line_integrals);
    const Stack large =
        removed(scan.mapped([](double p) { return 1024 * p; }), {.stripes = method}, Domain::line_integrals);
    EXPECT_TRUE(agree(large.mapped([](double p) { return p / 1024; }),
                      removed(scan, {.stripes = method}, Domain::line_integrals), 1e-6));
  }
}

TEST_P(RemovingStripes, TinySinogramsMatchToo) {
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{1, 2, 40}, Shape{2, 3, 2}, Shape{33, 1, 1}, Shape{9, 2, 5}}) {
    for (const Stripes method : methods) check(noise(shape, 0.2, 1), {.stripes = method});
  }
}

TEST_P(RemovingStripes, SortingIsExactAndStableAtEveryLength) {
  for (const Index views : {31, 1024, 1025, 2048, 2049, 4096, 4097, 9000, 17000}) {
    // Few levels make many ties, and both signs and zeros must sort.
    const Stack scan = noise({views, 2, 4}, -40, 40).mapped([](double value) { return std::round(value); });
    check(scan, {.stripes = Stripes::sorting, .stripe_window = 3}, Domain::line_integrals);
  }
}

TEST_P(RemovingStripes, EveryWidthOfWindowMatches) {
  const Stack scan = noise({35, 1, 290}, 0.2, 1);
  for (const int window : {3, 19, 23, 61, 63, 121, 123, widest_stripe_window}) {
    check(scan, {.stripes = Stripes::sorting, .stripe_window = window});
    check(scan, {.stripes = Stripes::double_flat, .stripe_window = window});
  }
}

TEST_P(RemovingStripes, OtherSettingsMatch) {
  check(striped_scan({24, 1, 4200}),
        {.stripes = Stripes::vo, .stripe_window = 5, .large_stripe_window = 31, .stripe_snr = 2});
  const Stack scan = striped_scan({90, 2, 100});
  check(scan, {.stripes = Stripes::wavelet, .wavelet_order = 1, .wavelet_levels = 1, .wavelet_sigma = 0.01});
  check(scan, {.stripes = Stripes::wavelet, .wavelet_order = 20, .wavelet_levels = 15, .wavelet_sigma = 5});
}

TEST_P(RemovingStripes, EachMethodRemovesMostOfThem) {
  const Stack scan = striped_scan({200, 1, 400});
  for (const Stripes method : methods) {
    EXPECT_LT(oracle::stripe_level(removed(scan, {.stripes = method}), 0), 0.1 * oracle::stripe_level(scan, 0))
        << int(method);
  }
}

TEST_P(RemovingStripes, TheOrderOfTheViewsDoesNotMatter) {
  const Stack scan = striped_scan({120, 2, 110});
  std::vector<Index> order(scan.shape[0]);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  const auto shuffled = [&](const Stack& stack) {
    return Stack(stack.shape, [&](Index view, Index row, Index column) { return stack(order[view], row, column); });
  };
  std::vector<double> degrees(order.size());
  std::ranges::transform(order, degrees.begin(), [](Index view) { return 1.5 * double(view) - 90; });
  for (const Stripes method : methods) {
    EXPECT_TRUE(agree(removed(shuffled(scan), {.stripes = method}, Domain::transmission, degrees),
                      shuffled(removed(scan, {.stripes = method})), 2e-6))
        << int(method);
  }
}

TEST_P(RemovingStripes, NoSinogramChangesAnother) {
  const Stack scan = striped_scan({50, 9, 90});
  const auto is_spoilt = [](Index row) { return row % 2 == 1; };
  const Stack spoilt(scan.shape, [&](Index view, Index row, Index column) {
    return scan(view, row, column) * (is_spoilt(row) ? 1e20 * double(column % 3) : 1);
  });
  for (const Stripes method : methods) {
    const Stack expected = removed(scan, {.stripes = method});
    const Stack found = removed(spoilt, {.stripes = method});
    const Stack kept(scan.shape, [&](Index view, Index row, Index column) {
      return (is_spoilt(row) ? expected : found)(view, row, column);
    });
    EXPECT_TRUE(agree(kept, expected, 0)) << int(method);
  }
}

INSTANTIATE_FOR_EACH_BACKEND(RemovingStripes);

TEST(AngularOrder, KeepsASteadyTurnAndSortsAnyOther) {
  EXPECT_THAT(angular_order(std::vector<double>{0, 120, 240, 360}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(angular_order(std::vector<double>{20, 10, 0, 350}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(angular_order(std::vector<double>{0, 90, 45, 135}), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(angular_order(std::vector<double>{30, -60, 60, 330}), ElementsAre(1, 3, 0, 2));
}

TEST(Daubechies, FiltersAreOrthonormalAndHaveTheirClosedForm) {
  for (int order = 1; order <= 20; ++order) {
    const std::vector<double> filter = daubechies(order);
    ASSERT_EQ(filter.size(), 2 * order);
    for (int shift = 0; shift < 2 * order; shift += 2) {
      EXPECT_NEAR(std::inner_product(filter.begin() + shift, filter.end(), filter.begin(), 0.0), shift == 0, 1e-10);
    }
  }
  EXPECT_NEAR(daubechies(2)[0], (1 - std::sqrt(3)) / std::sqrt(32), 1e-14);
}

}  // namespace
}  // namespace raymill::test
