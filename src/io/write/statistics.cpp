#include "io/write/statistics.hpp"

#include <cmath>
#include <numeric>

namespace raymill {
namespace {

constexpr Index most_samples = Index{1} << 22;

/// Shares no factor with a slice's size, so that the sample favours no row or column.
Index sampling_step(const Shape& shape) {
  Index step = ceil_div(count_of(shape), most_samples);
  while (std::gcd(step, shape[1] * shape[2]) != 1) ++step;
  return step;
}

/// Column by column, since a compiler may not vectorise a running minimum of floats.
void widen(const float* __restrict row, Index columns, float* __restrict least, float* __restrict greatest) {
  for (Index column = 0; column < columns; ++column) {
    least[column] = std::min(least[column], row[column]);
    greatest[column] = std::max(greatest[column], row[column]);
  }
}

}  // namespace

Statistics::Statistics(const Shape& shape)
    : strides_(dense_strides(shape)), step_(sampling_step(shape)), sample_(ceil_div(count_of(shape), step_)) {}

void Statistics::add(const Box& box, const View3<const float>& values) {
  std::vector least(values.columns, std::numeric_limits<float>::infinity());
  std::vector greatest(values.columns, -std::numeric_limits<float>::infinity());
  for (Index frame = 0; frame < values.frames; ++frame) {
    for (Index row = 0; row < values.rows; ++row) {
      widen(values.row(frame, row), values.columns, least.data(), greatest.data());
      const Index first = (box[0].begin + frame) * strides_[0] + (box[1].begin + row) * strides_[1] + box[2].begin;
      for (Index at = ceil_div(first, step_); at * step_ < first + values.columns; ++at) {
        sample_[at] = values(frame, row, at * step_ - first);
      }
    }
  }
  const std::scoped_lock lock(mutex_);
  extremes_ = {std::min<double>(extremes_.low, std::ranges::min(least)),
               std::max<double>(extremes_.high, std::ranges::max(greatest))};
}

ValueRange Statistics::trimmed(double fraction) {
  std::erase_if(sample_, [](float value) { return std::isnan(value); });
  const auto dropped = static_cast<Index>(fraction * static_cast<double>(sample_.size()));
  if (dropped == 0) return extremes_;
  const auto first_kept = [&](auto order) {
    std::ranges::partial_sort(sample_, sample_.begin() + dropped + 1, order);
    return sample_[dropped];
  };
  return {first_kept(std::less()), first_kept(std::greater())};
}

}  // namespace raymill
