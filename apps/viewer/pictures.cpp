#include "viewer/pictures.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <span>
#include <thread>

namespace raymill::viewer {
namespace {

constexpr Index widest_picture = 4096;
constexpr Index most_readers = 8;
constexpr Index quick_strip = 1 << 18;  // Values. It stays in cache, and is soon over if the request is dropped.

Span span_of(const Request& request, const char* begin, const char* end, const char* most, Index length) {
  Range range{0, length};
  if (request.query.contains(begin)) {
    constexpr Index far = Index{1} << 40;
    range.begin = std::min(request.integer(begin, 0, far), length - 1);
    range.end = std::clamp(request.integer(end, 0, far), range.begin + 1, length);
  }
  const Index pixels = request.integer(most, 1, widest_picture);
  return {range, (range.size() + pixels - 1) / pixels};
}

/// Values that lie `stride` apart from row to row.
struct Block {
  const float* values;
  Index rows;
  Index columns;
  Index stride;
};

float mean_of_finite(const Block& block) {
  double sum = 0;
  double count = 0;
  for (Index row = 0; row < block.rows; ++row) {
    for (const float value : std::span(block.values + row * block.stride, block.columns)) {
      if (!std::isfinite(value)) continue;
      sum += value;
      ++count;
    }
  }
  return count > 0 ? float(sum / count) : block.values[0];
}

/// Makes one row of the picture.
void average(const Block& block, Index step, std::vector<float>& sums, float* pixels) {
  sums.assign(block.values, block.values + block.columns);
  for (Index row = 1; row < block.rows; ++row) {
    std::transform(sums.begin(), sums.end(), block.values + row * block.stride, sums.begin(), std::plus());
  }
  const float share = 1 / float(step * block.rows);
  for (Index first = 0; first < block.columns; first += step, ++pixels) {
    const Index columns = std::min(step, block.columns - first);
    *pixels = std::accumulate(&sums[first] + 1, &sums[first] + columns, sums[first]) * share;
    if (columns < step || !std::isfinite(*pixels)) {
      *pixels = mean_of_finite({block.values + first, block.rows, columns, block.stride});
    }
  }
}

void scale_block(const Block& block, const Cutout& cutout, float* picture) {
  std::vector<float> sums;
  for (Index row = 0; row < block.rows; row += cutout.y.step, picture += cutout.x.pixels()) {
    average({block.values + row * block.stride, std::min(cutout.y.step, block.rows - row), block.columns, block.stride},
            cutout.x.step, sums, picture);
  }
}

constexpr int down_axis(int axis) { return axis == 0 ? 1 : 0; }
constexpr int across_axis(int axis) { return axis == 2 ? 1 : 2; }

}  // namespace

Cutout cutout_of(const Request& request, Index rows, Index columns) {
  return {span_of(request, "top", "bottom", "height", rows), span_of(request, "left", "right", "width", columns)};
}

void scale_down(const Plane& plane, const Cutout& cutout, float* picture) {
  const float* corner = plane.values.get() + cutout.y.range.begin * plane.columns + cutout.x.range.begin;
  scale_block({corner, cutout.y.range.size(), cutout.x.range.size(), plane.columns}, cutout, picture);
}

std::array<Index, 2> plane_shape(const Shape& shape, int axis) {
  return {shape.at(down_axis(axis)), shape.at(across_axis(axis))};
}

void read_scaled(const ArrayReader& array, int axis, Index number, const Cutout& cutout, Index memory,
                 const std::stop_token& stop, float* picture) {
  constexpr Index bytes_per_value = 12;  // As stored, and as float32.
  const Span& y = cutout.y;
  const Index width = cutout.x.range.size();
  const Index unit = array.unit.at(down_axis(axis));
  const bool is_by_slice = axis != 0 && unit == 1;
  const Index affordable = std::max<Index>(memory / bytes_per_value / width, 1);
  // A strip is whole rows of the picture, unless not even one fits the budget.
  const Index wanted = is_by_slice ? 1 : std::min(std::max(unit, quick_strip / width), affordable);
  const Index strip = std::max<Index>(wanted / y.step, 1) * y.step;
  const Index taken = is_by_slice ? 1 : std::min(strip, affordable);
  const Index strips = (y.range.size() + strip - 1) / strip;

  std::atomic<Index> next = 0;
  const auto read_strips = [&] {
    std::vector<float> values;
    for (Index at = 0; (at = next++) < strips;) {
      if (stop.stop_requested()) throw Cancelled();
      const Index length = std::min(strip, y.range.size() - at * strip);
      const Index rows = std::min(taken, length);
      const Index first = y.range.begin + at * strip + (length - rows) / 2;
      std::array<Range, 3> part;
      part.at(axis) = {number, number + 1};
      part.at(down_axis(axis)) = {first, first + rows};
      part.at(across_axis(axis)) = cutout.x.range;
      values.resize(rows * width);
      array.read(part, {.data = values.data(), .shape = {part[0].size(), part[1].size(), part[2].size()}});
      scale_block({values.data(), rows, width, width}, cutout, picture + at * strip / y.step * cutout.x.pixels());
    }
  };
  std::vector<std::future<void>> others;
  const Index cores = std::thread::hardware_concurrency();
  while (std::ssize(others) + 1 < std::min({most_readers, cores, strips, affordable / taken})) {
    others.push_back(std::async(std::launch::async, read_strips));
  }
  read_strips();
  for (std::future<void>& other : others) other.get();
}

}  // namespace raymill::viewer
