// Where blocks lie in an image, and cells in a block. Kernels take these by value.
#pragma once

#include <cstdint>

#include "core/portable.hpp"
#include "raymill/array.hpp"

namespace raymill::hog {

/// A block along one axis, in pixels.
struct BlockSide {
  int block = 0;
  int stride = 0;
  int cell = 0;

  [[nodiscard]] RM_HD constexpr int cells() const { return block / cell; }

  /// A cell's weights reach half a cell beyond it. `span` pixels from `first_of` cover them.
  [[nodiscard]] RM_HD constexpr int span() const { return cell + cell / 2 * (cells() < 3 ? cells() - 1 : 2); }
  [[nodiscard]] RM_HD constexpr int first_of(int number) const {
    const int first = number == 0 ? 0 : number * cell - cell / 2;
    return first + span() > block ? block - span() : first;
  }

  /// A band is the pixels from one block's start to the next's, less any gap between them.
  [[nodiscard]] RM_HD constexpr int band() const { return stride < block ? stride : block; }
  [[nodiscard]] RM_HD constexpr int bands() const { return (block + stride - 1) / stride; }

  bool operator==(const BlockSide&) const = default;
};

struct BlockShape {
  BlockSide x;
  BlockSide y;
  int bins = 0;

  [[nodiscard]] RM_HD constexpr int values() const { return x.cells() * y.cells() * bins; }
  bool operator==(const BlockShape&) const = default;
};

/// `source` pixels of an image from `start`, resized to `size` and mirrored beyond. `blocks` blocks begin at `origin`.
struct PatchSide {
  int start = 0;
  int source = 0;
  int size = 0;
  int origin = 0;
  int blocks = 0;
};

/// A grid of blocks: a region's, or a part of one level of a pyramid.
struct Patch {
  const std::uint8_t* pixels = nullptr;  ///< The image's first.
  Index row_stride = 0;
  int channels = 1;
  PatchSide x;
  PatchSide y;

  [[nodiscard]] RM_HD bool is_resized() const { return x.size != x.source || y.size != y.source; }
};

/// Where value `v` of block (`x`, `y`) of a patch goes, in floats.
struct BlockOrder {
  Index x = 0;
  Index y = 0;
  Index v = 0;
};

}  // namespace raymill::hog
