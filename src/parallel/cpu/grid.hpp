// The half of a slab's spectrum that the Fourier method builds, and its inverse transform.
#pragma once

#include "core/view.hpp"
#include "device/cpu/fft.hpp"
#include "device/cpu/lanes.hpp"

namespace raymill::cpu {

inline constexpr int widest_kernel = 8;

/// Columns of cells with x from 0 to `grid` / 2 and y from -`grid` / 2 up to `grid` / 2, inside a halo that takes what
/// is spread beyond them. A cell is `depth` real parts and then `depth` imaginary parts.
///
/// It holds only samples with x >= 0. The slab's spectrum is this plus its conjugate mirror image.
struct HalfGrid {
  static constexpr Index halo = widest_kernel / 2;

  float* cells;
  Index grid;
  int depth;  ///< A power of two up to `lane_count()`.

  [[nodiscard]] Index columns() const { return grid / 2 + 1 + 2 * halo; }
  [[nodiscard]] Index y_origin() const { return grid / 2 + halo; }

  /// Spreading may rewrite one vector beyond the halo.
  [[nodiscard]] Index column_stride() const { return (grid + 2 * halo) * 2 * depth + most_lanes; }

  /// Counts from the first column of the halo.
  [[nodiscard]] float* column(Index index) const { return cells + index * column_stride(); }

  /// The scratch that either step below needs.
  [[nodiscard]] Index scratch_floats(int lanes) const { return 4 * grid * lanes; }
};

// Each step takes up to `lane_count()` / `depth` lines.

/// Transforms columns along y, and leaves the slice's `size` rows in the first cells of each.
void invert_columns(const HalfGrid& grid, Range columns, Index size, const LaneFft& complex_inverse, float* scratch);

/// Transforms those rows along x, and writes them.
void invert_rows(const HalfGrid& grid, Range rows, const float* unspread, const LaneFft& real_inverse, float* scratch,
                 View3<float> slices);

}  // namespace raymill::cpu
