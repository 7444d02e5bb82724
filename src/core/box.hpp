// Index arithmetic on three-dimensional boxes.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/portable.hpp"
#include "raymill/array.hpp"

namespace raymill {

/// A range along each axis, in the indices of the whole array.
using Box = std::array<Range, 3>;

RM_HD constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
RM_HD constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

constexpr Index count_of(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }
constexpr Shape shape_of(const Box& box) { return {box[0].size(), box[1].size(), box[2].size()}; }
constexpr Index count_of(const Box& box) { return count_of(shape_of(box)); }
constexpr Box whole(const Shape& shape) { return {Range{0, shape[0]}, Range{0, shape[1]}, Range{0, shape[2]}}; }

/// Empty, never negative, where the two do not meet.
constexpr Range intersect(const Range& a, const Range& b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

constexpr Box intersect(const Box& a, const Box& b) {
  return {intersect(a[0], b[0]), intersect(a[1], b[1]), intersect(a[2], b[2])};
}

/// `box` in the indices of an array that holds just `frame`.
constexpr Box relative_to(Box box, const Box& frame) {
  for (int axis = 0; axis < 3; ++axis) {
    box[axis] = {box[axis].begin - frame[axis].begin, box[axis].end - frame[axis].begin};
  }
  return box;
}

/// Consecutive runs of `length` from the start of `range`; the last may be shorter.
std::vector<Range> runs_of(const Range& range, Index length);

/// The parts of `box` in each cell of a grid of `tile`s that starts at index 0, last axis fastest.
std::vector<Box> tiles_of(const Box& box, const Shape& tile);

}  // namespace raymill
