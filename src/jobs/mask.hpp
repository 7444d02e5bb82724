#pragma once

#include "cone/kernels.hpp"
#include "device/backends.hpp"

namespace raymill {

/// Zeroes the voxels that some view does not see, in either geometry.
struct Mask {
  FieldOfView field;
  VoxelPlace place;

  void apply(const Device& device, const Range& slices, View3<float> voxels, Queue& queue) const {
    RM_FOR_EVERY_BACKEND(device, mask)(field, place, {.slices = slices, .voxels = voxels}, queue);
  }
};

}  // namespace raymill
