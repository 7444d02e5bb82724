#pragma once

#include "core/portable.hpp"
#include "raymill/array.hpp"
#include "raymill/choices.hpp"

namespace raymill {

/// A detector row as one period of `padded` bins: the row itself, the margin to its right, then that to its left.
/// This is the first bin of the left margin.
RM_FN int seam_of(int columns, int padded) { return (columns + padded) / 2; }

/// The column whose value a bin takes, or -1 if it is zero.
RM_FN int column_of_bin(int bin, int columns, int padded, bool repeats_edges) {
  if (bin < columns) return bin;
  if (!repeats_edges) return -1;
  return bin < seam_of(columns, padded) ? columns - 1 : 0;
}

/// From -length / 2 up to length / 2.
RM_FN int frequency_of(int bin, int length) { return 2 * bin < length ? bin : bin - length; }

/// The gain at a frequency from 0 to `nyquist`. In a longer spectrum the last has two places, which share it.
RM_FN float gain_at(int frequency, RM_GLOBAL const float* response, int nyquist, bool is_resampled) {
  return response[frequency] * (is_resampled && frequency == nyquist ? 0.5F : 1.0F);
}

#ifndef __OPENCL_VERSION__
struct PaddedRow {
  int columns;
  int padded;
  Padding padding;

  [[nodiscard]] RM_HD int seam() const { return seam_of(columns, padded); }
  [[nodiscard]] RM_HD int column_of(int bin) const {
    return column_of_bin(bin, columns, padded, padding == Padding::edge);
  }
};
#endif

}  // namespace raymill
