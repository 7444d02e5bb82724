// How much of the detector a block of voxels can see, which decides the kernel for a whole job.
#pragma once

#include "cone/fdk.hpp"

namespace raymill::cuda {

/// Over all views and all blocks, those that overhang the volume too.
struct WindowBounds {
  double columns = 0;  ///< The most between the shadows of two voxels of one block.
  double rows = 0;
  double least_w = 0;
  bool upright = true;  ///< Along a block's slices, only the row changes.
};

/// `block` is (slices, y, x).
WindowBounds window_bounds(const Fdk& plan, const Shape& block);

}  // namespace raymill::cuda
