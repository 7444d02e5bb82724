#include "correct/flat_field.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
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
      added_(box[1].size()),
      left_out_(box[1].size()),
      row_locks_(box[1].size()) {}

template <class Sample>
void FrameMean::add_row(Index row, std::span<const Sample> samples) {
  if (skip_blank_rows_ && std::ranges::all_of(samples, [](Sample sample) { return double(sample) == 0; })) return;
  ++added_[row];
  double* sums = &sums_[row * samples.size()];
  Index finite = 0;
  for (std::size_t column = 0; column < samples.size(); ++column) {
    const bool counts = std::is_integral_v<Sample> || std::isfinite(double(samples[column]));
    sums[column] += counts ? double(samples[column]) : 0;
    finite += counts ? 1 : 0;
  }
  if (finite == std::ssize(samples)) return;
  left_out_[row].resize(samples.size());
  for (std::size_t column = 0; column < samples.size(); ++column) {
    left_out_[row][column] += std::isfinite(double(samples[column])) ? 0 : 1;
  }
}

void FrameMean::add(const Box& piece, const ConstArray& data) {
  with_type(data.type, [&]<class Sample>(Sample) {
    const auto frames = view_as<const Sample>(data);
    // Threads with different frames start at different rows, or they would queue for every lock.
    const Index start = (piece[0].begin - box_[0].begin) * frames.rows / box_[0].size();
    for (Index turn = 0; turn < frames.rows; ++turn) {
      const Index row = (start + turn) % frames.rows;
      const Index held_row = piece[1].begin + row - box_[1].begin;
      const std::scoped_lock lock(row_locks_[held_row]);
      for (Index frame = 0; frame < frames.frames; ++frame) {
        add_row(held_row, std::span(frames.row(frame, row), frames.columns));
      }
    }
  });
}

std::vector<float> FrameMean::mean() const {
  const Index columns = box_[2].size();
  std::vector<float> mean(sums_.size());
  tbb::parallel_for(Index{0}, std::ssize(added_), [&](Index row) {
    const std::vector<int>& left_out = left_out_[row];
    for (Index column = 0; column < columns; ++column) {
      const int count = added_[row] - (left_out.empty() ? 0 : left_out[column]);
      mean[row * columns + column] = count > 0 ? float(sums_[row * columns + column] / count) : NAN;
    }
  });
  return mean;
}

Index to_responses(std::span<float> flats, Index series, Index columns, std::span<const float> dark, float dark_level) {
  const Index pixels = std::ssize(flats) / series;
  std::atomic<Index> dead_pixels = 0;
  tbb::parallel_for(Index{0}, pixels / columns, [&](Index row) {
    std::vector<float> response(columns);
    std::vector<std::uint8_t> ever_dead(columns);
    for (Index first = row * columns; first < std::ssize(flats); first += pixels) {
      float surely_live = std::numeric_limits<float>::min();  // Nothing in the row outshines what is above it.
      for (Index column = 0; column < columns; ++column) {
        response[column] = flats[first + column] - (dark.empty() ? dark_level : dark[row * columns + column]);
        surely_live = std::max(surely_live, least_live_share * response[column]);
      }
      for (Index column = 0; column < columns; ++column) {
        const bool dead = !(response[column] > surely_live) && is_dead(response, column);
        flats[first + column] = dead ? NAN : response[column];
        if (dead) ever_dead[column] = 1;
      }
    }
    dead_pixels += std::ranges::count(ever_dead, 1);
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
