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

/// Read noise leaves half of a dead row's pixels with a response above zero.
bool has_many_dead(const Correction& correction, Index columns, Index row) {
  const auto is_dead = [](float response) { return std::isnan(response); };
  return correction.response && 3 * std::ranges::count_if(responses_of(correction, columns, row), is_dead) >= columns;
}

}  // namespace

bool may_have_dead_rows(const Correction& correction, Index columns) {
  for (Index row = correction.rows.begin; 3 * correction.dead_pixels >= columns && row < correction.rows.end; ++row) {
    if (has_many_dead(correction, columns, row)) return true;
  }
  return false;
}

RowHealth::RowHealth(const Correction& correction, Index columns, const Range& rows, const std::vector<Index>& lost)
    : rows_(rows), totals_(rows.size(), 1) {
  for (Index row = rows.begin; correction.response && row < rows.end; ++row) {
    const std::span responses = responses_of(correction, columns, row);
    totals_[row - rows.begin] =
        std::transform_reduce(responses.begin(), responses.end(), 0.0, std::plus(),
                              [](double response) { return std::isnan(response) ? 0 : response; });
  }
  for (const Index row : lost) totals_[row - rows.begin] = 0;
  const double faint = least_live_share * std::ranges::max(totals_);
  for (Index row = rows.begin; row < rows.end; ++row) {
    const double total = totals_[row - rows.begin];
    is_dead_.push_back(total == 0 || (total < faint && has_many_dead(correction, columns, row)));
  }
}

std::vector<StandIn> RowHealth::stand_ins_for(const Range& rows, Index widest) const {
  const auto distance_to_live = [&](Index row, Index step) {
    Index distance = 1;
    for (Index other = row + step; distance <= widest && other >= rows_.begin && other < rows_.end; other += step) {
      if (least_live_share * totals_[other - rows_.begin] > totals_[row - rows_.begin]) return distance;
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
