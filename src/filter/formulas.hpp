#pragma once

#include "core/portable.hpp"
#include "raymill/array.hpp"
#include "raymill/choices.hpp"

namespace raymill {

/// A detector row as one period of `padded` bins: the row itself, the margin to its right, then that to its left.
struct PaddedRow {
  int columns;
  int padded;
  Padding padding;

  /// The first bin of the left margin.
  [[nodiscard]] RM_HD int seam() const { return (columns + padded) / 2; }

  /// The column whose value a bin takes, or -1 if it is zero.
  [[nodiscard]] RM_HD int column_of(int bin) const {
    if (bin < columns) return bin;
    if (padding == Padding::zero) return -1;
    return bin < seam() ? columns - 1 : 0;
  }
};

}  // namespace raymill
