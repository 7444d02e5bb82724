// Back-projection as a matrix product. For one view an 8 x 8 tile of pixels touches at most 12 bins, so its update is
// (64 pixels x 16 bins) interpolation weights, made in registers, times (16 bins x many slices) samples.
//
// Oversampling needs no wider window: each ray acts as a view of its own, shifted by its fraction of a bin and seen
// through a narrower hat.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/tensor_cores.cuh"
#include "parallel/cuda/direct.cuh"

namespace raymill::cuda {

/// The bins of one ray that a block reads.
struct Footprint {
  const TiledView* view;
  int phase;
  int first;
  int bins;
};

/// The 16 of those that a tile reads.
struct TileWindow {
  float position;  ///< Of the tile's middle from theirs, in oversampled bins. It is within 2.5 bins.
  int start;       ///< From the footprint's first.
};

/// A block of tiles, numbered by rows.
template <int Across, int Down>
struct TileBlock {
  static constexpr int tiles = Across * Down;

  /// Blocks that run together form a square, and so share bins in the L2 cache.
  static dim3 grid(Index size) {
    constexpr Index strip_width = 384;
    const Index strips = ceil_div(size, strip_width);
    return dim3(ceil_div(size, strips * 8 * Across), ceil_div(size, 8 * Down), strips);
  }

  /// Whether `bins` is enough for every footprint, which exceeds by 12 the distance between the furthest tiles.
  static constexpr bool fits(int bins) {
    return 64 * ((Across - 1) * (Across - 1) + (Down - 1) * (Down - 1)) < (bins - 12.1) * (bins - 12.1);
  }

  /// A tile's column and row among all the slice's tiles.
  __device__ static int2 place(int tile) {
    return {int(blockIdx.z * gridDim.x + blockIdx.x) * Across + tile % Across, int(blockIdx.y) * Down + tile / Across};
  }

  __device__ static int2 corner(int tile = 0) { return {8 * place(tile).x, 8 * place(tile).y}; }

  __device__ static Footprint footprint(const TensorJob& job, int ray) {
    const int oversample = job.geometry.oversample;
    const TiledView& view = job.geometry.views[(job.first_ray + ray) / oversample];
    const int phase = (job.first_ray + ray) % oversample;
    const Fixed middle = view.middle_of(place(0).x, place(0).y) +
                         ((Across - 1) * view.across + (Down - 1) * view.down) / 2 -
                         1024 * phase / oversample * (one_bin / 1024);
    // A tile's pixels land within 4.95 bins of its middle.
    const Fixed reach = ((Across - 1) * abs(view.across) + (Down - 1) * abs(view.down)) / 2 + one_bin * 501 / 100;
    const int first = whole_bins(middle - reach);
    return {&view, phase, first, whole_bins(middle + reach) + 2 - first};
  }

  __device__ static TileWindow window(const TensorJob& job, const Footprint& footprint, int tile) {
    const auto bin = float(job.geometry.oversample);
    const Fixed middle = footprint.view->middle_of(place(tile).x, place(tile).y);
    const float at = job.geometry.distance(middle, footprint.first) - float(footprint.phase);
    const int start = max(0, min(int(__fdividef(at, bin)) - 7, footprint.bins - 16));
    return {at - (float(start) + 7.5F) * bin, start};
  }
};

/// A lane weighs, for one column of a tile, two adjacent bins and the two that lie 8 further. This is how far its pixel
/// in `row` lands from the first of them, less the window's `position`.
__device__ inline float lane_distance(float2 direction, int row, float bin) {
  const int lane = int(threadIdx.x) % 32;
  return fmaf(float(row) - 3.5F, direction.y,
              fmaf(float(lane / 4) - 3.5F, direction.x, (7.5F - float(lane % 4 * 2)) * bin));
}

/// Adds a warp's sums for the 8 x 2 pixels from `corner` to the slices.
template <int Length>
__device__ __forceinline__ void store_sums(const TensorJob& job, const float (&sums)[Length], int2 corner) {
  const int lane = int(threadIdx.x) % 32;
  const View3<float>& slices = job.geometry.slices;
  float unscales[Length / 16];
#pragma unroll
  for (int i = 0; i < Length / 16; ++i) unscales[i] = __fdividef(1, half_scale(job.geometry.peaks[32 * i + lane]));
  const int x = corner.x + lane / 4;
  const int rows = int(slices.rows) - corner.y;
  const int frames = x < int(slices.columns) && rows > 0 ? int(slices.frames) : 0;
  with_adder(job.overwrites, [&](auto add) {
    float* pixel = slices.row(lane % 4 * 2, corner.y) + x;
#pragma unroll
    for (int i = 0; i < Length / 2; ++i) {
      const int slice = i / 2 * slices_per_group + lane % 4 * 2 + i % 2;
      const float unscale = __shfl_sync(all_lanes, unscales[i / 8], slice);
      const float upper = unscale * sums[i / 2 * 4 + i % 2];
      const float lower = unscale * sums[i / 2 * 4 + i % 2 + 2];
      if (slice < frames) add(pixel, upper);
      if (slice < frames && rows > 1) add(pixel + slices.row_stride, lower);
      pixel += (i % 2 == 0 ? 1 : slices_per_group - 1) * slices.frame_stride;
    }
  });
}

}  // namespace raymill::cuda
