// What CUDA and OpenCL plan alike. Both filter views into a store, and back-project it whenever it is full.
#pragma once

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

/// How much of the detector a block of voxels can see, which decides the kernel for a whole job.
/// Over all views and all blocks, those that overhang the volume too.
struct WindowBounds {
  double columns = 0;  ///< The most between the shadows of two voxels of one block.
  double rows = 0;
  double least_w = 0;
  double w_per_slice = 0;  ///< The largest in magnitude.
  bool upright = true;     ///< Along a block's slices, only the row changes.
};

/// `block` is (slices, y, x).
WindowBounds window_bounds(const Fdk& plan, const Shape& block);

}  // namespace raymill
