#include "core/box.hpp"

namespace raymill {
namespace {

std::vector<Range> cells_of(const Range& range, Index length) {
  std::vector<Range> cells = runs_of({range.begin / length * length, range.end}, length);
  if (!cells.empty()) cells.front().begin = range.begin;
  return cells;
}

}  // namespace

std::vector<Range> runs_of(const Range& range, Index length) {
  std::vector<Range> runs;
  for (Index begin = range.begin; begin < range.end; begin += length) {
    runs.push_back({begin, std::min(begin + length, range.end)});
  }
  return runs;
}

std::vector<Box> tiles_of(const Box& box, const Shape& tile) {
  std::vector<Box> tiles;
  if (count_of(box) == 0) return tiles;
  const std::vector<Range> rows = cells_of(box[1], tile[1]);
  const std::vector<Range> columns = cells_of(box[2], tile[2]);
  for (const Range& frame : cells_of(box[0], tile[0])) {
    for (const Range& row : rows) {
      for (const Range& column : columns) tiles.push_back({frame, row, column});
    }
  }
  return tiles;
}

}  // namespace raymill
