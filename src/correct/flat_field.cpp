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
  constexpr float least_share = 0.02F;
  if (!(response[column] > 0) || !std::isfinite(response[column]) || !std::isfinite(1 / response[column])) return true;
  const auto outshines = [&](Index begin, Index end) {
    const Range side = intersect(Range{begin, end}, Range{0, std::ssize(response)});
    return side.size() == 0 || std::ranges::any_of(response.subspan(side.begin, side.size()),
                                                   [&](float other) { return least_share * other > response[column]; });
  };
  return response.size() > 1 && outshines(column - reach, column) && outshines(column + 1, column + 1 + reach);
}

}  // namespace

FrameMean::FrameMean(const Box& box) : box_(box), sums_(box[1].size() * box[2].size()), row_locks_(box[1].size()) {}

void FrameMean::add(const Box& piece, const ConstArray& data) {
  with_type(data.type, [&]<class Sample>(Sample) {
    const auto frames = view_as<const Sample>(data);
    for (Index row = 0; row < frames.rows; ++row) {
      const Index held_row = piece[1].begin + row - box_[1].begin;
      double* sums = &sums_[held_row * frames.columns];
      const std::scoped_lock lock(row_locks_[held_row]);
      for (Index frame = 0; frame < frames.frames; ++frame) {
        for (Index column = 0; column < frames.columns; ++column) sums[column] += double(frames(frame, row, column));
      }
    }
  });
}

std::vector<float> FrameMean::mean() const {
  std::vector<float> mean(sums_.size());
  std::ranges::transform(sums_, mean.begin(), [&](double sum) { return float(sum / double(box_[0].size())); });
  return mean;
}

Correction flat_field(std::vector<float> flat, std::vector<float> dark, Index first_row, Index columns) {
  std::atomic<Index> dead_pixels = 0;
  tbb::parallel_for(Index{0}, std::ssize(flat) / columns, [&](Index row) {
    const std::span gain(&flat[row * columns], columns);
    std::vector<float> response(columns);
    std::ranges::transform(gain, std::span(&dark[row * columns], columns), response.begin(), std::minus());
    for (Index column = 0; column < columns; ++column)
      gain[column] = is_dead(response, column) ? NAN : 1 / response[column];
    dead_pixels += std::ranges::count_if(gain, [](float value) { return std::isnan(value); });
  });
  return {.first_row = first_row,
          .dark = std::make_shared<const std::vector<float>>(std::move(dark)),
          .gain = std::make_shared<const std::vector<float>>(std::move(flat)),
          .dead_pixels = dead_pixels};
}

}  // namespace raymill
