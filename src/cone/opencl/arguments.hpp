// What the host and the back-projection kernels both read.
#pragma once

namespace raymill::opencl {

/// A row of a view's matrix. OpenCL need not have float64, so each entry is the sum of two floats.
struct SplitRow {
  float high[4];  // NOLINT(*-avoid-c-arrays)
  float low[4];   // NOLINT(*-avoid-c-arrays)
};

struct SplitMatrix {
  SplitRow column, row, w;
};

struct ConeLaunch {
  int first_column;  ///< The detector pixel at the store's corner.
  int first_row;
  int first_slice;  ///< Of the slab, in the volume.
  int first_layer;  ///< Of blocks. They start at multiples of their depth in the whole volume.
  int overwrite;
  int staged_depth;  ///< Of the blocks that leave views to the general kernel; 0 if one kernel takes them all.
};

/// How windows of the store lie in local memory, in cells.
struct Staging {
  int pitch;
  int rows;
  int views;
};

}  // namespace raymill::opencl
