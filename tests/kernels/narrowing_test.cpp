#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "device/backends.hpp"
#include "kernels/framed.hpp"
#include "kernels/instruction_sets.hpp"
#include "narrow/kernels.hpp"

namespace raymill::test {
namespace {

struct Narrowed {
  std::vector<double> codes;
  ClipCount clipped;
};

class Narrow : public EveryDevice {
 protected:
  template <class Code>
  static Narrowed narrow(const Shape& shape, const std::vector<float>& values, const Narrowing& narrowing) {
    constexpr ClipCount clipped_before = 1000;
    const Framed<float> input(device(), shape, values);
    const Framed<Code> output(device(), shape);
    const DeviceArray<std::uint64_t> count(device(), {1, 1, 1}, {clipped_before});
    const QueueLease queue = device().lease_queue();
    auto* clipped = static_cast<ClipCount*>(count.array().data);
    queue->submit(
        [&] { RM_FOR_EVERY_BACKEND(device(), narrow)(input.view(), narrowing, output.array(), clipped, *queue); });
    queue->wait();
    const std::vector<Code> codes = output.download();
    return {{codes.begin(), codes.end()}, count.download().front() - clipped_before};
  }

  /// Codes fall on quarters, so that all is exact and many are ties.
  template <class Code>
  static void check_integers(const Shape& shape) {
    const double greatest = std::numeric_limits<Code>::max();
    std::mt19937 random(1);
    std::vector<float> values;
    Narrowed expected{};
    for (Index i = 0; i < count_of(shape); ++i) {
      const double code = double(random() % unsigned(5 * greatest)) / 4 - std::floor(greatest / 8);
      values.push_back(float(code / 64 - 3));
      expected.codes.push_back(std::clamp(std::nearbyint(code), 0.0, greatest));
      expected.clipped += ClipCount(expected.codes.back() != std::nearbyint(code));
    }
    const Narrowed found = narrow<Code>(shape, values, {-3, 64, 0, float(greatest)});
    EXPECT_EQ(found.codes, expected.codes);
    EXPECT_EQ(found.clipped, expected.clipped);
  }
};

TEST_P(Narrow, RoundsIntegersToNearestAndCountsThoseClipped) {
  for_each_instruction_set([] {
    for (const Shape& shape : {Shape{1, 1, 1}, Shape{2, 3, 7}, Shape{3, 2, 64}, Shape{5, 131, 131}}) {
      SCOPED_TRACE(testing::PrintToString(shape));
      check_integers<std::uint8_t>(shape);
      check_integers<std::uint16_t>(shape);
    }
  });
}

TEST_P(Narrow, RoundsHalvesToNearestAndKeepsThemFinite) {
  for_each_instruction_set([] {
    const std::vector<std::pair<float, double>> cases{{0, 0},         {-1.5F, -1.5},   {2049, 2048},
                                                      {2051, 2052},   {2049.5F, 2050}, {0x1.8p-25F, 0x1p-24},
                                                      {65504, 65504}, {7e4F, 65504},   {-1e30F, -65504}};
    std::vector<float> values;
    std::vector<double> expected;
    for (int repeat = 0; repeat < 5; ++repeat) {
      for (const auto& [value, code] : cases) {
        values.push_back(value);
        expected.push_back(code);
      }
    }
    const Narrowed found = narrow<Half>({1, 1, std::ssize(values)}, values, {0, 1, -largest_half, largest_half});
    EXPECT_EQ(found.codes, expected);
    EXPECT_EQ(found.clipped, 10);
  });
}

TEST_P(Narrow, ClipsWhatIsNotFinite) {
  for_each_instruction_set([] {
    std::vector<float> values(35, 7);
    std::vector<double> expected(35, 7);
    for (const int first : {0, 32}) {
      std::ranges::copy(std::vector<float>{NAN, -INFINITY, INFINITY}, values.begin() + first);
      std::ranges::copy(std::vector<double>{0, 0, 255}, expected.begin() + first);
    }
    const Narrowed found = narrow<std::uint8_t>({1, 1, 35}, values, {0, 1, 0, 255});
    EXPECT_EQ(found.codes, expected);
    EXPECT_EQ(found.clipped, 6);
  });
}

INSTANTIATE_FOR_EVERY_DEVICE(Narrow);

}  // namespace
}  // namespace raymill::test
