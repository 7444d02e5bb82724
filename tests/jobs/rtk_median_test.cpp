#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/instruction_sets.hpp"
#include "rtk/median.hpp"

namespace raymill::test {
namespace {

using Rows = std::vector<std::vector<float>>;

std::vector<float> plainly(const Rows& rows, Index reach, Index columns, double multiplier) {
  std::vector<float> result;
  for (Index column = 0; column < columns; ++column) {
    std::vector<float> window;
    for (const auto& row : rows) window.insert(window.end(), &row[column], &row[column + 2 * reach + 1]);
    const auto size = double(window.size());
    const float centre = window[window.size() / 2];
    double mean = 0;
    for (const float value : window) mean += value / size;
    result.push_back(centre);
    if (!std::isfinite(mean)) continue;
    double variance = 0;
    for (const float value : window) variance += (value - mean) * (value - mean) / size;
    std::ranges::sort(window);
    const float median = window[window.size() / 2];
    if (std::abs(median - centre) > multiplier * std::sqrt(variance)) result.back() = median;
  }
  return result;
}

TEST(RowMedian, MatchesSortingEachWindowAndKeepsThoseThatAreNotFinite) {
  std::mt19937 random(1);
  struct Case {
    Index rows;
    Index reach;
    Index columns;
  };
  for (const auto [height, reach, columns] :
       {Case{1, 1, 1500}, {3, 0, 1}, {3, 1, 517}, {1, 8, 70}, {5, 2, 200}, {9, 3, 131}, {15, 9, 67}}) {
    Rows rows(height, std::vector<float>(columns + 2 * reach + rtk::RowMedian::spare));
    std::vector<const float*> starts;
    for (auto& row : rows) {
      std::ranges::generate(row, [&] { return float(random() % 1000) + 60000; });
      starts.push_back(&row[reach]);
    }
    rows.front()[columns / 3 + 1] = NAN;
    rows.back()[columns] = -INFINITY;
    for (const double multiplier : {0.0, 0.937}) {
      const std::vector<float> expected = plainly(rows, reach, columns, multiplier);
      for_each_instruction_set([&, reach = reach, columns = columns] {
        std::vector<float> found(columns + rtk::RowMedian::spare);
        rtk::RowMedian(std::ssize(rows), reach, multiplier).apply(starts, columns, found.data());
        found.resize(columns);
        EXPECT_THAT(found, testing::Pointwise(testing::NanSensitiveFloatEq(), expected)) << columns << " columns";
      });
    }
  }
}

}  // namespace
}  // namespace raymill::test
