#include "correct/dead_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "correct/flat_field.hpp"

namespace raymill {
namespace {

std::span<const float> responses_of(const Correction& correction, Index columns, Index row) {
  return std::span(*correction.response).subspan((row - correction.rows.begin) * columns, columns);
}

}  // namespace

bool may_have_dead_rows(const Correction& correction, Index columns) {
  // Read noise leaves half of a dead row's pixels with a response above zero.
  const Index many = ceil_div(columns, 3);
  for (Index row = correction.rows.begin; correction.dead_pixels >= many && row < correction.rows.end; ++row) {
    const auto is_dead = [](float response) { return std::isnan(response); };
    if (std::ranges::count_if(responses_of(correction, columns, row), is_dead) >= many) return true;
  }
  return false;
}

std::vector<StandIn> stand_ins_for(const Correction& correction, Index columns, const Range& rows, Index widest) {
  const Range& held = correction.rows;
  std::vector<double> totals;
  for (Index row = held.begin; row < held.end; ++row) {
    const std::span responses = responses_of(correction, columns, row);
    totals.push_back(std::transform_reduce(responses.begin(), responses.end(), 0.0, std::plus(),
                                           [](double response) { return std::isnan(response) ? 0 : response; }));
  }
  const auto distance_to_live = [&](Index row, Index step) {
    Index distance = 1;
    for (Index other = row + step; distance <= widest && other >= held.begin && other < held.end; other += step) {
      if (least_live_share * totals[other - held.begin] > totals[row - held.begin]) return distance;
      ++distance;
    }
    return widest + 1;
  };
  std::vector<StandIn> stand_ins;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const Index above = distance_to_live(row, -1);
    const Index below = distance_to_live(row, 1);
    if (above + below - 1 <= widest) stand_ins.push_back({row, above <= below ? row - above : row + below});
  }
  return stand_ins;
}

}  // namespace raymill
