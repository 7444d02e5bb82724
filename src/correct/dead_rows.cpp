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

/// Whether the signal falls at once into the `band` of faint rows. A beam fades over more rows.
bool has_sharp_edge(std::span<const double> profile, const Range& band) {
  const auto falls = [&](Index outside, Index inside) {
    return outside >= 0 && outside < std::ssize(profile) && least_live_share * profile[outside] > profile[inside];
  };
  return falls(band.begin - 1, band.begin) || falls(band.begin - 2, band.begin) || falls(band.end, band.end - 1) ||
         falls(band.end + 1, band.end - 1);
}

}  // namespace

double mean_response(const Correction& correction, Index columns, Index row) {
  const std::span responses = responses_of(correction, columns, row);
  return std::transform_reduce(responses.begin(), responses.end(), 0.0, std::plus(),
                               [](double response) { return std::isnan(response) ? 0 : response; }) /
         double(columns);
}

bool may_have_dead_rows(const Correction& correction, Index columns, std::span<const double> profile) {
  const double faint = least_live_share * std::ranges::max(profile);
  for (Index row = correction.rows.begin; correction.response && row < correction.rows.end; ++row) {
    if (profile[row] < faint || (3 * correction.dead_pixels >= columns && has_many_dead(correction, columns, row)))
      return true;
  }
  return false;
}

RowHealth::RowHealth(const Correction& correction, Index columns, const Range& rows, const std::vector<Index>& lost,
                     std::vector<double> profile)
    : rows_(rows), profile_(std::move(profile)), is_dead_(rows.size()) {
  for (Index row = rows.begin; row < rows.end; ++row) {
    profile_[row] = correction.response ? mean_response(correction, columns, row) : 1;
  }
  for (const Index row : lost) profile_[row] = 0;
  const double faint = least_live_share * std::ranges::max(profile_);
  for (Range band{0, 0}; band.begin < rows.end; band.begin = ++band.end) {
    while (band.end < std::ssize(profile_) && profile_[band.end] <= faint) ++band.end;
    for (Index row = std::max(band.begin, rows.begin); row < std::min(band.end, rows.end); ++row) {
      is_dead_[row - rows.begin] =
          profile_[row] == 0 || has_sharp_edge(profile_, band) || has_many_dead(correction, columns, row);
    }
  }
}

std::vector<StandIn> RowHealth::stand_ins_for(const Range& rows, Index widest) const {
  const auto distance_to_live = [&](Index row, Index step) {
    Index distance = 1;
    for (Index other = row + step; distance <= widest && other >= rows_.begin && other < rows_.end; other += step) {
      if (least_live_share * profile_[other] > profile_[row]) return distance;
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
