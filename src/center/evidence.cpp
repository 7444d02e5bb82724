#include "center/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace raymill::center {
namespace {

// The least share of a line that is taken to be unexplained, between whole lags and at them.
constexpr double fine_floor = 1e-4;
constexpr double coarse_floor = 0.05;

// The limits that part right answers from wrong ones on random phantoms.
constexpr double least_score = 10;
constexpr double least_agreement = 0.8;
constexpr double most_rivalry = 0.7;
constexpr double most_error = 0.3;

double unexplained(double correlation, double floor) {
  return 1 - std::min(correlation * correlation, 1.0) * (1 - floor);
}

double score_of(double correlation, double samples, double floor) {
  return std::copysign(samples / 2 * std::log(unexplained(correlation, floor)), correlation);
}

/// By Lagrange's polynomial through 8 values, which is exact to 1e-4 in the finest octave.
double value_at(std::span<const float> values, double place) {
  constexpr int points = 8;
  const auto first = Index(std::floor(place)) - points / 2 + 1;
  if (first < 0 || first + points > std::ssize(values)) return 0;
  const double t = place - double(first);
  double sum = 0;
  for (int i = 0; i < points; ++i) {
    double above = values[first + i];
    double below = 1;
    for (int j = 0; j < points; ++j) {
      above *= j == i ? 1 : t - j;
      below *= j == i ? 1 : i - j;
    }
    sum += above / below;
  }
  return sum;
}

double lag_of(const Evidence& part, double column) { return 2 * (column + part.offset); }

/// The samples are counted at `near`, so that a wider overlap does not draw the peak.
double fine_score(std::span<const Evidence> parts, double column, double near) {
  double score = 0;
  for (const Evidence& part : parts) {
    for (const Match& octave : part.octaves) {
      score += score_of(value_at(octave.correlation, lag_of(part, column)),
                        value_at(octave.samples, lag_of(part, near)), fine_floor);
    }
  }
  return score;
}

/// From each octave's curvature and noise.
double standard_error(std::span<const Evidence> parts, double column) {
  double information = 1e-12;
  for (const Evidence& part : parts) {
    const double lag = lag_of(part, column);
    for (const Match& octave : part.octaves) {
      const double correlation = value_at(octave.correlation, lag);
      const double curvature =
          2 * correlation - value_at(octave.correlation, lag - 1) - value_at(octave.correlation, lag + 1);
      if (correlation <= 0 || curvature <= 0) continue;
      information += value_at(octave.samples, lag) * correlation * curvature / unexplained(correlation, fine_floor);
    }
  }
  // Neighbouring octaves share some noise. On random phantoms the errors are this much larger for it.
  constexpr double shared_noise = 1.4;
  return shared_noise / 2 / std::sqrt(information);
}

/// The correlation that the best octave reaches beyond doubt, where each part counts by its score.
double agreement(std::span<const Evidence> parts, double column) {
  std::vector<double> weights;
  weights.reserve(parts.size());
  for (const Evidence& part : parts) weights.push_back(std::max(value_at(part.scores, lag_of(part, column)), 1e-9));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double parts_that_count = total / std::ranges::max(weights);
  double sum = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double lag = lag_of(parts[i], column);
    double best = 0;
    for (const Match& octave : parts[i].octaves) {
      const double samples = value_at(octave.samples, lag) * parts_that_count;
      const double correlation = std::clamp(value_at(octave.correlation, lag), 0.0, 1 - fine_floor);
      // Fisher's transform, less its standard error.
      if (samples > 2) best = std::max(best, std::tanh(std::atanh(correlation) - 1 / std::sqrt(samples - 2)));
    }
    sum += weights[i] * best;
  }
  return sum / total;
}

/// The highest few peaks, in order, between which the score dips by half. There is at least one.
std::vector<Peak> distinct_peaks(std::vector<float> scores) {
  constexpr std::size_t enough = 8;
  std::vector<Peak> peaks;
  while (peaks.size() < enough) {
    const Index lag = std::ranges::max_element(scores) - scores.begin();
    if (!peaks.empty() && scores[lag] <= 0) break;
    peaks.push_back({double(lag) / 2, scores[lag]});
    for (const Index step : {-1, 1}) {
      float lowest = scores[lag];
      for (Index at = lag + step; at >= 0 && at < std::ssize(scores) && scores[at] > 0; at += step) {
        if (scores[at] > 2 * lowest) break;
        lowest = std::min(lowest, std::exchange(scores[at], 0));
      }
    }
    scores[lag] = 0;
  }
  return peaks;
}

/// Where the axis is near an edge, a loose match over many columns can outscore the true one over a few. So if any
/// peaks are both strong and close matches, the others drop out.
std::vector<Peak> contenders(std::span<const Evidence> parts) {
  const std::vector<Peak> peaks = distinct_peaks(total_scores(parts));
  std::vector<Peak> close;
  std::ranges::copy_if(peaks, std::back_inserter(close), [&](const Peak& peak) {
    return peak.score > 3 * least_score && agreement(parts, peak.column) > (1 + least_agreement) / 2;
  });
  return close.empty() ? peaks : close;
}

}  // namespace

Evidence::Evidence(std::vector<Match> matches, Index columns) : octaves(std::move(matches)), scores(2 * columns - 1) {
  for (const Match& octave : octaves) {
    for (std::size_t lag = 0; lag < scores.size(); ++lag) {
      scores[lag] += float(score_of(octave.correlation[lag], octave.samples[lag], coarse_floor));
    }
  }
}

std::vector<float> total_scores(std::span<const Evidence> parts) {
  std::vector<float> total(parts[0].scores.size());
  for (const Evidence& part : parts) {
    const Index shift = std::lround(2 * part.offset);
    const Index count = std::ssize(total) - std::abs(shift);
    if (count <= 0) continue;
    add_scaled(std::span(part.scores).subspan(std::max<Index>(shift, 0)), 1,
               std::span(total).subspan(std::max<Index>(-shift, 0), count));
  }
  return total;
}

double maximise(const std::function<double(double)>& value, double low, double high, double tolerance) {
  constexpr double share = 2 - std::numbers::phi;
  double best = low + share * (high - low);
  double most = value(best);
  while (high - low > tolerance) {
    const double trial = low + high - best;
    const double found = value(trial);
    const double loser = found > most ? std::exchange(best, trial) : trial;
    most = std::max(most, found);
    (loser < best ? low : high) = loser;
  }
  return best;
}

Peak peak_near(std::span<const Evidence> parts, double column) {
  constexpr double step = 0.25;
  const auto score = [&](double trial) { return fine_score(parts, trial, column); };
  Peak peak{column, score(column)};
  for (int i = -8; i <= 8; ++i) {
    if (const double found = score(column + i * step); found > peak.score) peak = {column + i * step, found};
  }
  peak.column = maximise(score, peak.column - step, peak.column + step, 2e-3);
  return {peak.column, score(peak.column), standard_error(parts, peak.column)};
}

Peak best_peak(std::span<const Evidence> parts) { return peak_near(parts, contenders(parts)[0].column); }

Finding judge(std::span<const Evidence> parts) {
  const std::vector<Peak> peaks = contenders(parts);
  const Peak peak = peak_near(parts, peaks[0].column);
  const Peak rival = peaks.size() > 1 ? peaks[1] : Peak{};
  const double score = std::max(peak.score, 0.0);
  const double rivalry = rival.score > 0 ? rival.score / peaks[0].score : 0;
  const double correlation = agreement(parts, peak.column);

  // Each test gives one half at its limit.
  using Test = std::pair<double, std::string>;
  const std::array tests{
      Test{score / (score + least_score), "opposite views show too little that stands out from the noise"},
      Test{1 - (1 - correlation) / (1 - least_agreement) / 2,
           fmt::format("opposite views match nowhere (their best correlation is {:.2f}), so the scan may be blank, its "
                       "angles wrong, or its axis off the detector",
                       correlation)},
      Test{1 - rivalry / most_rivalry / 2,
           fmt::format("columns {:.1f} and {:.1f} fit about equally well", peak.column, rival.column)},
      Test{1 / (1 + std::pow(peak.error / most_error, 2)),
           fmt::format("it is near column {:.1f}, but uncertain by {:.2g} pixels", peak.column, peak.error)}};
  const Test& weakest = *std::ranges::min_element(tests);
  const auto failed = std::ranges::find_if(tests, [](const Test& test) { return test.first < least_confidence; });
  return {{.column = peak.column, .uncertainty = peak.error, .confidence = std::clamp(weakest.first, 0.0, 1.0)},
          failed == tests.end() ? "" : failed->second};
}

}  // namespace raymill::center
