#include "engine/pieces.hpp"

#include <algorithm>

namespace raymill {

Index Storage::bytes_touched(const Box& box) const {
  Index bytes = element_bytes;
  for (int axis = 0; axis < 3; ++axis) {
    bytes *= round_up(box[axis].end, unit[axis]) - box[axis].begin / unit[axis] * unit[axis];
  }
  return bytes;
}

Shape Storage::piece_shape(const Box& box, Index bytes) const {
  // A tile that reaches the end of the box from index 0 leaves that axis uncut.
  const Index row_bytes = box[2].size() * element_bytes;
  const Index rows = bytes / (row_bytes * std::min(unit[0], box[0].size()));
  if (rows < box[1].size()) return {unit[0], std::max<Index>(rows / unit[1], 1) * unit[1], box[2].end};
  // A few rows of compressed frames cost as much to decode as all of them, and that work is shared out too.
  const Index decoded_bytes = bytes_touched({Range{0, unit[0]}, box[1], box[2]}) / unit[0];
  const Index frames = bytes / std::max(row_bytes * box[1].size(), decoded_bytes / 4);
  if (frames >= box[0].size()) return {box[0].end, box[1].end, box[2].end};
  return {std::max<Index>(frames / unit[0], 1) * unit[0], box[1].end, box[2].end};
}

Index Storage::largest_piece(const Box& box, Index bytes) const {
  if (count_of(box) == 0) return 0;
  return bytes_in(intersect(whole(piece_shape(box, bytes)), whole(shape_of(box))));
}

std::vector<Box> Storage::pieces(const Box& box, Index bytes) const {
  if (count_of(box) == 0) return {};
  std::vector<Box> pieces = tiles_of(box, piece_shape(box, bytes));
  std::ranges::stable_sort(pieces, {}, [](const Box& piece) { return piece[1].begin; });
  return pieces;
}

}  // namespace raymill
