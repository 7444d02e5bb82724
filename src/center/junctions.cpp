#include "center/junctions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "center/lines.hpp"

namespace raymill::center {
namespace {

using std::numbers::pi;

/// The views in order of direction, three times over, so that the middle third has neighbours on both sides.
std::vector<Neighbour> by_direction(std::span<const double> angles) {
  std::vector<Neighbour> folded;
  for (Index view = 0; view < std::ssize(angles); ++view) {
    const double half_turns = std::floor(angles[view] / pi);
    folded.push_back({view, angles[view] - half_turns * pi, std::fmod(half_turns, 2) != 0});
  }
  std::ranges::stable_sort(folded, {}, &Neighbour::angle);
  std::vector<Neighbour> all;
  for (const int half_turns : {-1, 0, 1}) {
    for (const auto& [view, angle, behind] : folded) {
      all.push_back({view, angle + half_turns * pi, behind != (half_turns != 0)});
    }
  }
  return all;
}

/// Solves `matrix` x = `values` by Cholesky's method. Only the lower triangle is read.
std::vector<double> solve(std::vector<double> matrix, std::vector<double> values) {
  const Index size = std::ssize(values);
  for (Index i = 0; i < size; ++i) {
    double* row = &matrix[i * size];
    for (Index j = 0; j <= i; ++j) {
      const double rest = row[j] - std::inner_product(row, row + j, &matrix[j * size], 0.0);
      row[j] = j < i ? rest / matrix[j * size + j] : std::sqrt(rest);
    }
    values[i] = (values[i] - std::inner_product(row, row + i, values.begin(), 0.0)) / row[i];
  }
  for (Index i = size - 1; i >= 0; --i) {
    values[i] /= matrix[i * size + i];
    for (Index j = 0; j < i; ++j) values[j] -= matrix[i * size + j] * values[i];
  }
  return values;
}

}  // namespace

std::vector<Junction> find_junctions(std::span<const double> angles, Index count, Index views) {
  constexpr Index least_reach = 3;
  const Index total = std::ssize(angles);
  const std::vector<Neighbour> all = by_direction(angles);
  const auto gap_before = [&](Index at) { return all[at].angle - all[at - 1].angle; };
  std::vector<Index> places;
  for (Index at = total; at < 2 * total; ++at) {
    if (all[at].behind != all[at - 1].behind) places.push_back(at);
  }
  const double narrowest = gap_before(std::ranges::min(places, {}, gap_before));
  const double widest = 1.01 * std::max(narrowest, 2 * pi / double(total));
  std::vector<Index> apart;
  for (const Index at : places) {
    if (gap_before(at) <= widest && (apart.empty() || at - apart.back() > least_reach)) apart.push_back(at);
  }

  const std::vector<Index> chosen = spread_over(std::ssize(apart), count);
  const Index reach = std::min(std::max(least_reach, views / 2 / std::ssize(chosen)), total / 2);
  std::vector<Junction> junctions;
  junctions.reserve(chosen.size());
  for (const Index i : chosen) junctions.emplace_back(all.begin() + apart[i] - reach, all.begin() + apart[i] + reach);
  return junctions;
}

std::optional<std::vector<double>> junction_weights(const Junction& junction, double bandwidth) {
  // Variances, against the signal's. More noise would give smoother weights, and a bias where features move together.
  constexpr double noise = 1e-4;
  constexpr double unknown_level = 100;
  constexpr double most_error = 0.02;
  const Index size = std::ssize(junction);
  std::vector<double> covariance(size * size);
  std::vector<double> jump(size);
  for (Index i = 0; i < size; ++i) {
    jump[i] = junction[i].behind ? -0.5 : 0.5;
    for (Index j = 0; j <= i; ++j) {
      const double phase = bandwidth * (junction[i].angle - junction[j].angle);
      covariance[i * size + j] = (phase == 0 ? 1 : std::sin(phase) / phase) + unknown_level + (i == j ? noise : 0);
    }
  }
  std::vector<double> weights = solve(std::move(covariance), jump);
  const double precision = std::inner_product(jump.begin(), jump.end(), weights.begin(), 0.0);
  if (!(precision * most_error > 1)) return std::nullopt;
  for (Index i = 0; i < size; ++i) weights[i] *= 2 * jump[i] / precision;
  return weights;
}

}  // namespace raymill::center
