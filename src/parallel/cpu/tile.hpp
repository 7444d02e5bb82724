// The inner loops of direct back-projection, on one tile of an image.
#pragma once

#include <span>

#include "raymill/array.hpp"

namespace raymill::cpu {

/// Pixel (x, y) reads a view's stored row at bin `origin` + x * `per_x` + y * `per_y`, which is never negative.
/// These are fixed-point numbers, exact enough at any width.
struct ViewLine {
  static constexpr int fraction_bits = 40;

  Index origin;
  Index per_x;
  Index per_y;
};

/// What a vector holds: one pixel of several slices, or a run of pixels along a row of one slice. At most one of these
/// exceeds 1. A run must not span more bins than a vector has lanes.
struct VectorShape {
  int slices;
  int pixels;
};

/// Whole blocks are made, so images and stored rows need room for this many pixels beyond a slice's last.
inline constexpr int largest_block = 16;

/// Tiles start at multiples of these.
inline constexpr Index tile_height = 32;
constexpr Index tile_width(const VectorShape& shape) { return shape.pixels == 1 ? 64 : 16 * shape.pixels; }

/// Bins and pixels are each `shape.slices` floats, and strides are in floats.
struct TileWork {
  VectorShape shape;
  std::span<const ViewLine> views;
  const float* rows;  ///< Filtered and weighted, with a spare vector at the end of each.
  Index row_stride;
  float* image;
  Index image_stride;
  bool overwrite;  ///< The image holds nothing yet.
};

void backproject_tile(const TileWork& work, Range ys, Range xs);

}  // namespace raymill::cpu
