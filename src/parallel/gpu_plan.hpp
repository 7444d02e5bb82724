// The sizes and tables that CUDA's kernels and OpenCL's have in common.
#pragma once

#include <vector>

#include "parallel/fourier_formulas.hpp"
#include "parallel/plan.hpp"

namespace raymill {

/// `deepest` and its halves, down to 1.
std::vector<Index> depths_from(Index deepest);

/// The Fourier method puts slices side by side, in a power of two of lanes.
int lanes_for(Index slices);

/// It sums the grid in square tiles of this side.
inline constexpr int gather_tile = 4;

/// The values of x that it makes: 0 to grid / 2, rounded up to whole tiles.
constexpr int half_grid(const Gridding& gridding) { return gridding.grid / 2 + gather_tile; }

/// Every ray crosses the middle of the grid, so tiles up to this many cells from it are each shared out.
int crowded_cells(const Gridding& gridding);

/// The bins that the direct method keeps of each filtered row, before oversampling: those that the slice reaches,
/// and more for blocks that overhang its edge.
Index direct_bins(const ParallelPlan& plan);

struct alignas(16) ViewDirection {
  double x, y;
};

struct DirectView {
  ViewDirection direction;  ///< (cos, -sin).
  double middle;            ///< Where the slice's middle lands in the kept bins, before oversampling.
  int first_bin;            ///< The oversampled bin of the periodic row at which those start.
  float weight;
};

std::vector<DirectView> direct_views(const ParallelPlan& plan);

}  // namespace raymill
