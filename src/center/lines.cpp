#include "center/lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "device/cpu/team.hpp"

namespace raymill::center {
namespace {

/// With `margin` copies of each end's value beyond it.
void pad(std::span<const float> line, Index margin, Line& padded) {
  padded.assign(margin, line.front());
  padded.insert(padded.end(), line.begin(), line.end());
  padded.insert(padded.end(), margin, line.back());
}

/// Without each column's extremes, so that a zinger leaves no trace.
Line trimmed_mean(const View3<float>& stack, Index row, std::span<const Index> views) {
  Line sum(stack.columns);
  Line least(stack.columns, INFINITY);
  Line most(stack.columns, -INFINITY);
  for (const Index view : views) {
    const float* line = stack.row(view, row);
    for (Index i = 0; i < stack.columns; ++i) {
      sum[i] += line[i];
      least[i] = std::min(least[i], line[i]);
      most[i] = std::max(most[i], line[i]);
    }
  }
  for (Index i = 0; i < stack.columns; ++i) sum[i] = (sum[i] - least[i] - most[i]) / float(views.size() - 2);
  return sum;
}

float median_of_five(const float* values) {
  const float low = std::max(std::min(values[0], values[1]), std::min(values[3], values[4]));
  const float high = std::min(std::max(values[0], values[1]), std::max(values[3], values[4]));
  return std::max(std::min(low, high), std::min(std::max(low, high), values[2]));
}

}  // namespace

void remove_spikes(std::span<float> line) {
  constexpr double standing_out = 12;  // Mean deviations from the median: about 8 sigma of white noise.
  const Index columns = std::ssize(line);
  Line padded;
  pad(line, 2, padded);
  Line medians(columns);
  for (Index i = 0; i < columns; ++i) medians[i] = median_of_five(&padded[i]);
  double deviation = 0;
  for (Index i = 0; i < columns; ++i) deviation += std::abs(line[i] - medians[i]);
  const auto limit = float(standing_out * deviation / double(columns));
  for (Index i = 0; i < columns; ++i) line[i] = std::abs(line[i] - medians[i]) > limit ? medians[i] : line[i];
}

void remove_stripes(const View3<float>& stack, std::span<const Index> spread) {
  constexpr Index reach = 4;
  if (spread.size() < 8) return;
  cpu::for_each_item(stack.rows, [&](Index row) {
    Line stripes = trimmed_mean(stack, row, spread);
    Line steady;
    pad(stripes, reach, steady);
    for (Index i = 0; i < stack.columns; ++i) {
      std::array<float, 2 * reach + 1> window{};
      std::copy_n(&steady[i], window.size(), window.begin());
      std::ranges::nth_element(window, window.begin() + reach);
      stripes[i] -= window[reach];
    }
    for (Index view = 0; view < stack.frames; ++view) add_scaled(stripes, -1, line_of(stack, view, row));
  });
}

void undo_shift(std::span<float> line, double shift) {
  if (shift == 0) return;
  const auto whole = Index(std::floor(shift));
  const auto t = float(shift - double(whole));
  const std::array taps{-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2, -(t + 1) * t * (t - 2) / 2,
                        (t + 1) * t * (t - 1) / 6};
  const Index margin = std::abs(whole) + 2;
  Line padded;
  pad(line, margin, padded);
  std::ranges::fill(line, 0);
  for (Index tap = 0; tap < 4; ++tap) add_scaled(std::span(padded).subspan(margin + whole + tap - 1), taps[tap], line);
}

void add_scaled(std::span<const float> line, float weight, std::span<float> sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * line[i];
}

void keep_octave(Line& line, int octave) {
  // The "a trous" wavelet: each smoothing has the same five taps, twice as far apart as the last one's.
  Line padded;
  for (int level = 0; level <= octave; ++level) {
    const Index step = Index{1} << level;
    pad(line, 2 * step, padded);
    const float* at = &padded[2 * step];
    const float kept = level < octave ? 1 : 0;
    for (Index i = 0; i < std::ssize(line); ++i) {
      // As differences from the middle, so that a constant line leaves no rounding behind.
      const float around = (at[i - 2 * step] - at[i]) + (at[i + 2 * step] - at[i]) +
                           4 * ((at[i - step] - at[i]) + (at[i + step] - at[i]));
      line[i] = around / 16 + kept * at[i];
    }
  }
}

int last_octave(Index columns) {
  int octave = 0;
  while (3 * margin_of(octave + 1) <= columns) ++octave;
  return octave;
}

std::vector<Index> spread_over(Index total, Index count) {
  count = std::min(count, total);
  std::vector<Index> numbers(count);
  for (Index i = 0; i < count; ++i) numbers[i] = (2 * i + 1) * total / (2 * count);
  return numbers;
}

}  // namespace raymill::center
