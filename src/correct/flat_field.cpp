#include "correct/flat_field.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <span>

namespace raymill {
namespace {

/// A dead pixel's flat and dark differ only by read noise, of either sign. So besides those with no response, it is
/// one with far less than there is on both sides of it.
bool is_dead(std::span<const float> response, Index column) {
  constexpr Index reach = 8;
  if (!(response[column] > 0) || !std::isfinite(response[column]) || !std::isfinite(1 / response[column])) return true;
  const auto outshines = [&](Index begin, Index end) {
    const Range side = intersect(Range{begin, end}, Range{0, std::ssize(response)});
    return side.size() == 0 || std::ranges::any_of(response.subspan(side.begin, side.size()), [&](float other) {
             return least_live_share * other > response[column];
           });
  };
  return response.size() > 1 && outshines(column - reach, column) && outshines(column + 1, column + 1 + reach);
}

}  // namespace

FrameMean::FrameMean(const Box& box, bool skip_blank_rows)
    : box_(box),
      skip_blank_rows_(skip_blank_rows),
      sums_(box[1].size() * box[2].size()),
      counts_(sums_.size()),
      row_locks_(box[1].size()) {}

void FrameMean::add(const Box& piece, const ConstArray& data) {
  with_type(data.type, [&]<class Sample>(Sample) {
    const auto frames = view_as<const Sample>(data);
    for (Index row = 0; row < frames.rows; ++row) {
      const Index held_row = piece[1].begin + row - box_[1].begin;
      const std::scoped_lock lock(row_locks_[held_row]);
      for (Index frame = 0; frame < frames.frames; ++frame) {
        const std::span samples(frames.row(frame, row), frames.columns);
        if (skip_blank_rows_ && std::ranges::all_of(samples, [](Sample sample) { return double(sample) == 0; }))
          continue;
        Index pixel = held_row * frames.columns;
        for (const Sample sample : samples) {
          const bool counts = std::isfinite(double(sample));
          sums_[pixel] += counts ? double(sample) : 0;
          counts_[pixel++] += counts ? 1 : 0;
        }
      }
    }
  });
}

std::vector<float> FrameMean::mean() const {
  std::vector<float> mean(sums_.size());
  std::ranges::transform(sums_, counts_, mean.begin(),
                         [](double sum, int count) { return count > 0 ? float(sum / count) : NAN; });
  return mean;
}

Index to_responses(std::span<float> flats, Index series, Index columns, std::span<const float> dark, float dark_level) {
  const Index pixels = std::ssize(flats) / series;
  std::atomic<Index> dead_pixels = 0;
  tbb::parallel_for(Index{0}, pixels / columns, [&](Index row) {
    std::vector<float> response(columns);
    std::vector<bool> ever_dead(columns);
    for (Index first = row * columns; first < std::ssize(flats); first += pixels) {
      for (Index column = 0; column < columns; ++column) {
        response[column] = flats[first + column] - (dark.empty() ? dark_level : dark[row * columns + column]);
      }
      for (Index column = 0; column < columns; ++column) {
        const bool dead = is_dead(response, column);
        flats[first + column] = dead ? NAN : response[column];
        if (dead) ever_dead[column] = true;
      }
    }
    dead_pixels += std::ranges::count(ever_dead, true);
  });
  return dead_pixels;
}

std::vector<FlatBlend> flat_blends(std::span<const double> moments, Index views) {
  std::vector<FlatBlend> blends(views);
  for (Index view = 0; view < views; ++view) {
    const Index later = std::ranges::upper_bound(moments, double(view)) - moments.begin();
    if (later == 0) continue;
    blends[view].series = int(later - 1);
    if (later == std::ssize(moments)) continue;
    blends[view].later_share = float((double(view) - moments[later - 1]) / (moments[later] - moments[later - 1]));
  }
  return blends;
}

}  // namespace raymill
