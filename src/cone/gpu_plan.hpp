// What CUDA and OpenCL plan alike. Both filter views into a store, and back-project it whenever it is full.
#pragma once

#include <algorithm>
#include <functional>

#include "cone/kernels.hpp"

namespace raymill {

inline constexpr int most_views_per_launch = 128;

/// Filtered views are stored with this many zeros on every side, so that a position can be clamped instead of tested.
inline constexpr int border = 4;

struct ViewStore {
  ViewStore(const Fdk& plan, const SlabLimits& limits, Index pixel_bytes);

  /// The views of each launch that takes any of `added`.
  [[nodiscard]] std::vector<Range> launches_of(const Range& added) const;

  Index all_views;
  Index columns;
  Index pixels;  ///< The most in one view.
  Index views_per_launch;
  Index views_per_add;
};

/// A block that stages only some of a launch's views notes the rest, a bit each, for the general kernel.
inline constexpr int words_of_left_views = most_views_per_launch / 32;

/// For all the blocks of any slab. `block` is (slices, y, x) throughout.
Index words_for_left_views(const Fdk& plan, const SlabLimits& limits, const Shape& block);

/// The most between the shadows of two voxels of one block.
struct Footprint {
  double columns = 0;
  double rows = 0;

  [[nodiscard]] double longer() const { return std::max(columns, rows); }
};

/// Over all views and all blocks, those that overhang the volume too.
struct WindowBounds : Footprint {
  double least_w = 0;
  double w_per_slice = 0;  ///< The largest in magnitude.
  bool upright = true;     ///< Along a block's slices, only the row changes.
};

WindowBounds window_bounds(const Fdk& plan, const Shape& block);

/// The footprints that a job's blocks stage. No slab has a say in it, so none changes a voxel's arithmetic.
struct Coverage {
  Footprint largest;
  double share = 0;    ///< Of the pairs of a block and a view that sees it; estimated from a sample.
  bool whole = false;  ///< It is certain that no view is left.
};

/// As much as a kernel can cover that takes only what `fits`.
Coverage coverage_of(const Fdk& plan, const Shape& block, const WindowBounds& bounds,
                     const std::function<bool(const Footprint&)>& fits);

}  // namespace raymill
