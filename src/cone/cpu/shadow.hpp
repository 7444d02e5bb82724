// Where a tile of voxels falls on one view.
#pragma once

#include "cone/cpu/tile.hpp"

namespace raymill::cpu {

/// A run is a vector of voxels, and a strip is `strip_runs` of them side by side.
inline constexpr int strip_runs = 16;

/// A function of a voxel's place in a tile.
struct Affine {
  double first;
  double per_layer;
  double per_run;
  double per_lane;

  [[nodiscard]] double at(double layer, double run, double lane) const {
    return first + layer * per_layer + run * per_run + lane * per_lane;
  }
};

struct Shadow {
  /// The view's matrix, to the places along its stored lines and to those lines.
  Affine along;
  Affine across;
  Affine w;

  /// What is sampled. If either is empty, the view adds nothing.
  Range places;
  Range lines;

  bool clear_of_source = false;  ///< Otherwise the rest is not set.
  bool upright = false;          ///< Neither `across` nor `w` changes within a run.
  double reach_along = 0;        ///< No voxel falls further than this from the middle of its run.
  double reach_across = 0;
};

/// The tile is `size` (layers, runs, lanes) from `corner` (slice, y, x), and has runs of `lanes` voxels.
Shadow shadow_of(const ViewMatrix& matrix, const TileWork& work, const Shape& corner, const Shape& size, int lanes);

}  // namespace raymill::cpu
