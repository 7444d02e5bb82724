#include "filter/gap_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace raymill {
namespace {

struct Direction {
  double angle;
  std::vector<std::size_t> views;
};

/// The distinct directions, in order. Angles stored as float32 repeat only roughly, hence the tolerance.
std::vector<Direction> distinct_directions(std::span<const double> angles, double period) {
  const double tolerance = 0.01 * period / double(angles.size());
  std::vector<std::pair<double, std::size_t>> folded;
  folded.reserve(angles.size());
  for (const double angle : angles) {
    folded.emplace_back(angle - period * std::floor((angle + tolerance / 2) / period), folded.size());
  }
  std::ranges::sort(folded);

  std::vector<Direction> directions;
  for (const auto& [angle, view] : folded) {
    if (directions.empty() || angle - directions.back().angle > tolerance) directions.push_back({angle, {}});
    directions.back().views.push_back(view);
  }
  return directions;
}

/// The gap below which half the covered arc lies, leaving out the widest. Unlike the median, it ignores the slivers
/// between views that almost repeat.
double usual_gap(std::vector<double> gaps) {
  std::ranges::sort(gaps);
  gaps.pop_back();
  double rest = std::accumulate(gaps.begin(), gaps.end(), 0.0) / 2;
  for (const double gap : gaps) {
    rest -= gap;
    if (rest <= 0) return gap;
  }
  return 0;
}

std::vector<double> half_gaps(const std::vector<Direction>& directions, const std::vector<double>& gap_after,
                              std::size_t views) {
  std::vector<double> weights(views);
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const double arc = (gap_after[i] + gap_after[(i > 0 ? i : directions.size()) - 1]) / 2;
    for (const std::size_t view : directions[i].views) weights[view] = arc / double(directions[i].views.size());
  }
  return weights;
}

}  // namespace

GapWeights gap_weights(std::span<const double> angles, double period, Wedges wedges) {
  // Randomly drawn angles leave gaps of several usual steps, but narrow ones.
  constexpr double wedge_steps = 6;
  constexpr double least_wedge = 5 * std::numbers::pi / 180;

  const std::vector<Direction> directions = distinct_directions(angles, period);
  const std::size_t count = directions.size();
  std::vector<double> gap_after(count);
  for (std::size_t i = 0; i < count; ++i) {
    gap_after[i] = (i + 1 < count ? directions[i + 1].angle : directions[0].angle + period) - directions[i].angle;
  }

  const auto widest = std::size_t(std::ranges::max_element(gap_after) - gap_after.begin());
  GapWeights result{.usual = count > 1 ? usual_gap(gap_after) : least_wedge,
                    .widest = {gap_after[widest], directions[(widest + 1) % count].angle}};
  for (double& gap : gap_after) {
    if (gap <= std::max(wedge_steps * result.usual, least_wedge)) continue;
    result.missing += gap - result.usual;
    const bool is_widest = &gap == &gap_after[widest];
    if (wedges == Wedges::leave_out || (wedges == Wedges::bridge_all_but_widest && is_widest)) gap = result.usual;
  }
  result.weights = half_gaps(directions, gap_after, angles.size());
  return result;
}

}  // namespace raymill
