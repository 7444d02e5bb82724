#include "center/match.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "device/cpu/lanes.hpp"

namespace raymill::center {
namespace {

Index transform_length(Index columns) {
  const auto power = Index(std::bit_ceil(std::size_t(2 * columns)));
  for (const Index eighths : {5, 6}) {
    if (power >= 16 && power / 8 * eighths >= 2 * columns) return power / 8 * eighths;
  }
  return power;
}

/// Zeroes what is not valid, and returns the greatest magnitude.
float keep_valid_octave(Line& line, Range& valid, int octave) {
  if (valid.size() <= 2 * margin_of(octave)) valid = {};
  Line part(line.begin() + valid.begin, line.begin() + valid.end);
  std::ranges::fill(line, 0);
  if (part.empty()) return 0;
  keep_octave(part, octave);
  const Index margin = margin_of(octave);
  float greatest = 0;
  for (Index i = margin; i < valid.size() - margin; ++i) {
    line[valid.begin + i] = part[i];
    greatest = std::max(greatest, std::abs(part[i]));
  }
  valid = {valid.begin + margin, valid.end - margin};
  return greatest;
}

/// What the pairs have in common at each lag.
struct Overlap {
  explicit Overlap(Index columns) : energy(2 * columns - 1), columns(2 * columns - 1) {}

  /// The pairs have the same valid columns.
  void add(std::span<const Opposites> pairs) {
    const auto running_energy = [&](Line Opposites::* side) {
      std::vector<double> sums((pairs[0].*side).size() + 1);
      for (const Opposites& pair : pairs) {
        const Line& line = pair.*side;
        for (std::size_t i = 0; i < line.size(); ++i) sums[i + 1] += line[i] * line[i];
      }
      std::partial_sum(sums.begin(), sums.end(), sums.begin());
      return sums;
    };
    const std::vector<double> ahead = running_energy(&Opposites::ahead);
    const std::vector<double> behind = running_energy(&Opposites::behind);
    const Range& a = pairs[0].ahead_valid;
    const Range& b = pairs[0].behind_valid;
    for (Index lag = a.begin + b.begin; lag < a.end + b.end - 1; ++lag) {
      const auto [begin, end] = intersect(a, {lag + 1 - b.end, lag + 1 - b.begin});
      energy[lag] += ahead[end] - ahead[begin] + behind[lag + 1 - begin] - behind[lag + 1 - end];
      columns[lag] += double((end - begin) * std::ssize(pairs));
    }
    all_energy += ahead.back() + behind.back();
    all_columns += double((a.size() + b.size()) * std::ssize(pairs)) / 2;
  }

  std::vector<double> energy;
  std::vector<double> columns;
  double all_energy = 0;
  double all_columns = 0;
};

Overlap overlap_of(std::span<const Opposites> pairs) {
  Overlap overlap(std::ssize(pairs[0].ahead));
  const auto ends = [](const Opposites& pair) {
    return std::array{pair.ahead_valid.begin, pair.ahead_valid.end, pair.behind_valid.begin, pair.behind_valid.end};
  };
  while (!pairs.empty()) {
    const auto other = std::ranges::find_if(pairs, [&](const Opposites& pair) { return ends(pair) != ends(pairs[0]); });
    overlap.add({pairs.begin(), other});
    pairs = {other, pairs.end()};
  }
  return overlap;
}

}  // namespace

Matcher::Matcher(Index columns)
    : columns_(columns),
      length_(transform_length(columns)),
      forward_(cpu::real_forward_fft(length_)),
      inverse_(cpu::real_inverse_fft(length_)) {}

std::vector<double> Matcher::products(const std::vector<Opposites>& pairs) const {
  const Index lanes = cpu::lane_count();
  const Index floats = (length_ + 2) * lanes;
  const auto memory = hwy::AllocateAligned<float>(4 * floats);
  float* const sum = memory.get();
  float* const ahead = sum + floats;
  float* const behind = ahead + floats;
  float* const scratch = behind + floats;
  const auto transform = [&](const Range& run, Line Opposites::* side, float* spectrum) {
    std::vector<const float*> rows(lanes);
    for (Index i = 0; i < run.size(); ++i) rows[i] = (pairs[run.begin + i].*side).data();
    std::fill_n(spectrum, floats, 0);
    cpu::rows_to_lanes(rows, columns_, spectrum + cpu::first_real_vector * lanes);
    forward_->run(spectrum, scratch);
  };
  std::fill_n(sum, floats, 0);
  for (const Range& run : runs_of({0, std::ssize(pairs)}, lanes)) {
    transform(run, &Opposites::ahead, ahead);
    transform(run, &Opposites::behind, behind);
    for (Index at = 0; at < floats; at += 2 * lanes) {
      for (Index re = at, im = at + lanes; re < at + lanes; ++re, ++im) {
        sum[re] += ahead[re] * behind[re] - ahead[im] * behind[im];
        sum[im] += ahead[re] * behind[im] + ahead[im] * behind[re];
      }
    }
  }
  inverse_->run(sum, scratch);
  std::vector<double> products(2 * columns_ - 1);
  for (Index lag = 0; lag < std::ssize(products); ++lag) {
    const float* vector = sum + (cpu::first_real_vector + lag) * lanes;
    products[lag] = std::accumulate(vector, vector + lanes, 0.0) / double(length_);
  }
  return products;
}

Match Matcher::match(std::vector<Opposites> pairs, int octave) const {
  Match match{std::vector<float>(2 * columns_ - 1), std::vector<float>(2 * columns_ - 1)};
  float greatest = 0;
  for (Opposites& pair : pairs) {
    greatest = std::max({greatest, keep_valid_octave(pair.ahead, pair.ahead_valid, octave),
                         keep_valid_octave(pair.behind, pair.behind_valid, octave)});
  }
  std::erase_if(pairs, [](const Opposites& pair) { return pair.ahead_valid.size() * pair.behind_valid.size() == 0; });
  if (pairs.empty() || !std::isnormal(greatest)) return match;
  for (Opposites& pair : pairs) {
    for (Line* line : {&pair.ahead, &pair.behind}) {
      for (float& value : *line) value /= greatest;
    }
  }

  const std::vector<double> product = products(pairs);
  const Overlap overlap = overlap_of(pairs);
  // Without this, an overlap of nothing but air could match perfectly.
  const double least_energy = 1e-3 * overlap.all_energy / overlap.all_columns;
  // The pairs share the sample and the detector's faults, so they count as the root of their number.
  const double columns_per_sample = 1.5 * double(1 << octave) * std::sqrt(double(pairs.size()));
  for (std::size_t lag = 0; lag < product.size(); ++lag) {
    const double energy = overlap.energy[lag] + least_energy * overlap.columns[lag];
    if (!(energy > 0)) continue;
    match.correlation[lag] = float(2 * product[lag] / energy);
    match.samples[lag] = float(overlap.columns[lag] / columns_per_sample);
  }
  return match;
}

}  // namespace raymill::center
