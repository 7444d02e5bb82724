#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>
#include <limits>
#include <random>

#include "correct/flat_field.hpp"
#include "correct/kernels.hpp"
#include "kernels/framed.hpp"
#include "kernels/instruction_sets.hpp"

namespace raymill::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

struct Corrected {
  std::vector<float> values;
  RepairCounts counts;
};

std::shared_ptr<const std::vector<float>> table_of(std::vector<float> values) {
  return std::make_shared<const std::vector<float>>(std::move(values));
}

class Correcting : public EveryDevice {
 protected:
  template <class Raw>
  static Corrected corrected(const Correction& correction, const Shape& shape, const std::vector<Raw>& raw,
                             Index first_row = 0, int calls = 1) {
    Layout layout;
    const Corrector corrector(correction, {}, device(), layout);
    Workspace workspace(device(), layout);
    const Framed<Raw> input(device(), shape, raw);
    const Framed<float> output(device(), shape);
    for (int call = 0; call < calls; ++call) {
      workspace.queue().submit(
          [&] { corrector.apply(input.array(), {0, first_row, {0, 100}}, output.view(), workspace); });
    }
    workspace.queue().wait();
    return {output.download(), corrector.counts(workspace)};
  }

  /// The input is detector rows 5 to 7, and the tables start at row 4.
  template <class Raw>
  static void check_flat_field(Index columns) {
    const Shape shape{columns == 131 ? 19 : 3, 3, columns};  // A GPU's thread takes up to 16 views.
    // Beyond the signed type of the same width, where the type is unsigned.
    const double scale = std::is_integral_v<Raw> ? double(std::numeric_limits<Raw>::max()) : 1000;
    const double least = std::is_unsigned_v<Raw> ? 0.3 * scale : -0.5 * scale;
    std::mt19937 random(1);
    const auto between = [&](double low, double high) { return std::lerp(low, high, double(random()) * 0x1p-32); };
    std::vector<float> dark;
    std::vector<float> response;
    for (Index i = 0; i < 4 * columns; ++i) {
      dark.push_back(float(least - between(0.2, 0.3) * scale));
      response.push_back(float(between(0.5, 2) * scale));
    }
    std::vector<Raw> raw;
    std::vector<float> expected;
    for (Index i = 0; i < count_of(shape); ++i) {
      const Index pixel = columns + i % (3 * columns);
      raw.push_back(Raw(between(least, 0.99 * scale)));
      expected.push_back(float(-std::log((double(raw.back()) - dark[pixel]) / response[pixel])));
    }
    const Corrected found =
        corrected({.rows = {4, 8}, .dark = table_of(dark), .response = table_of(response)}, shape, raw, 5);
    EXPECT_THAT(found.values, Pointwise(FloatNear(1e-6F), expected));
    EXPECT_EQ(found.counts.repaired + found.counts.clipped, 0);
  }
};

/// Line integrals that rise evenly, so that a repair between two neighbours is exact.
std::vector<float> slope(Index columns) {
  std::vector<float> values(columns);
  for (Index i = 0; i < columns; ++i) values[i] = 0.5F + 0.01F * float(i);
  return values;
}

std::vector<float> transmission_of(std::vector<float> values) {
  for (float& value : values) value = std::exp(-value);
  return values;
}

TEST_P(Correcting, AppliesFlatsAndDarksToEveryType) {
  for_each_instruction_set([] {
    for (int type = 0; type <= int(DataType::float64); ++type) {
      for (const Index columns : {1, 7, 64, 131, 300}) {
        SCOPED_TRACE(std::string(name_of(DataType(type))) + ", columns " + std::to_string(columns));
        with_type(DataType(type), [&](auto raw) { check_flat_field<decltype(raw)>(columns); });
      }
    }
  });
}

TEST_P(Correcting, TakesLogarithmsToFloatRounding) {
  for_each_instruction_set([] {
    std::vector<float> raw{1e-42F, FLT_MIN, 1, 9e29F};
    for (int i = -2000; i < 2000; ++i) {
      raw.push_back(float(std::exp(0.0337 * i)));
      raw.push_back(1 + 1e-7F * float(i) * float(std::abs(i)));
    }
    const Corrected found = corrected({}, {1, 1, std::ssize(raw)}, raw);
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const double expected = -std::log(double(raw[i]));
      ASSERT_NEAR(found.values[i], expected, 1.5 * FLT_EPSILON * std::abs(expected)) << "of " << raw[i];
    }
  });
}

TEST_P(Correcting, LeavesGoodLineIntegralsAloneAndRepairsTheRest) {
  for_each_instruction_set([] {
    std::vector<float> expected = slope(50);
    expected[2] = 0;
    expected[3] = expected[4] = -7;
    std::vector<float> raw = expected;
    raw[10] = nan;
    raw[15] = raw[16] = inf;
    raw[30] = -inf;
    raw[48] = 2e30F;
    const Corrected found = corrected({.rules = {.take_logarithm = false}}, {1, 1, 50}, raw);
    EXPECT_THAT(found.values, Pointwise(FloatNear(1e-6F), expected));
    EXPECT_EQ(found.counts.repaired, 5);
    EXPECT_EQ(found.counts.clipped, 0);
  });
}

TEST_P(Correcting, RepairsLoneFaultsAndClipsOpaqueRuns) {
  for_each_instruction_set([] {
    std::vector<float> expected = slope(75);
    std::vector<float> raw = transmission_of(expected);
    raw[0] = raw[5] = raw[74] = nan;
    expected[0] = expected[1];
    expected[74] = expected[73];
    raw[9] = inf;
    raw[15] = -inf;
    raw[20] = 0;
    raw[70] = -0.2F;
    raw[31] = raw[33] = 0;
    raw[32] = -1;
    expected[31] = expected[32] = expected[33] = -std::log(least_transmission);
    const Corrected found = corrected({}, {1, 1, 75}, raw);
    EXPECT_THAT(found.values, Pointwise(FloatNear(2e-6F), expected));
    EXPECT_EQ(found.counts.repaired, 7);
    EXPECT_EQ(found.counts.clipped, 3);
  });
}

TEST_P(Correcting, BridgesDeadPixelsInEveryViewAndCountsOverCalls) {
  for_each_instruction_set([] {
    constexpr Index views = 700;
    std::vector<float> response = slope(100);
    for (float& value : response) value = std::exp(value);
    std::fill_n(response.begin() + 20, 40, nan);
    response[98] = nan;
    const Correction correction{.dark = table_of(std::vector<float>(100, 9)), .response = table_of(response)};
    const Corrected found = corrected(correction, {views, 1, 100}, std::vector<std::uint16_t>(views * 100, 10), 0, 2);
    for (const Index view : {Index{0}, views / 2, views - 1}) {
      EXPECT_THAT(std::vector(found.values.begin() + view * 100, found.values.begin() + (view + 1) * 100),
                  Pointwise(FloatNear(1e-6F), slope(100)));
    }
    EXPECT_EQ(found.counts.repaired, 2 * views * 41);
    EXPECT_EQ(found.counts.clipped, 0);
  });
}

TEST_P(Correcting, FillsARowWithNoGoodSampleWithoutTouchingItsNeighbours) {
  for_each_instruction_set([] {
    std::vector<double> raw(120, 3);
    std::fill_n(raw.begin() + 40, 40, 1e300);
    std::vector<float> expected(120, 3);
    std::fill_n(expected.begin() + 40, 40, 0);
    const Corrected found = corrected({.rules = {.take_logarithm = false}}, {1, 3, 40}, raw);
    EXPECT_EQ(found.values, expected);
    EXPECT_EQ(found.counts.repaired, 40);
    const Correction known{.rules = {.take_logarithm = false}, .is_empty_row = {0, 1, 0}};
    EXPECT_EQ(corrected(known, {1, 3, 40}, raw).counts.repaired, 0);
  });
}

INSTANTIATE_FOR_EVERY_DEVICE(Correcting);

TEST(FrameMean, LeavesOutBlankRowsAndSamplesThatAreNotFinite) {
  const std::vector<float> frames{1, 2, nan, 0, 0, 0, 3, inf, nan, 4, 5, 6, 5, 8, nan, 6, 7, 8};
  const Box box{Range{4, 7}, Range{1, 3}, Range{0, 3}};
  FrameMean mean(box, true);
  mean.add({Range{6, 7}, box[1], box[2]}, {.data = &frames[12], .shape = {1, 2, 3}});
  mean.add({Range{4, 6}, box[1], box[2]}, {.data = frames.data(), .shape = {2, 2, 3}});
  EXPECT_THAT(mean.mean(), Pointwise(testing::NanSensitiveFloatEq(), std::vector<float>{3, 5, nan, 5, 6, 7}));
}

}  // namespace
}  // namespace raymill::test
