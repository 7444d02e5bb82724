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
  float2 direction;  ///< In oversampled bins.
  float middle;      ///< Where the block's middle lands, in oversampled bins from the first.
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

  __device__ static int2 corner(int tile = 0) {
    return {8 * (int(blockIdx.z * gridDim.x + blockIdx.x) * Across + tile % Across),
            8 * (int(blockIdx.y) * Down + tile / Across)};
  }

  __device__ static Footprint footprint(const TensorJob& job, int ray) {
    const int oversample = job.geometry.oversample;
    const int view = (job.first_ray + ray) / oversample;
    const auto bin = float(oversample);
    const DirectView& exact = job.geometry.views[view];
    const double position =
        job.geometry.position(exact, float(corner().x) + (4 * Across - 0.5F), float(corner().y) + (4 * Down - 0.5F)) -
        __fdividef(float(job.first_ray + ray - view * oversample), bin);
    const float2 direction{float(exact.direction.x), float(exact.direction.y)};
    // A tile's pixels land within 4.95 bins of its middle.
    const float reach = 4 * (Across - 1) * fabsf(direction.x) + 4 * (Down - 1) * fabsf(direction.y) + 5.01F;
    const int first = int(position - reach);
    const auto middle = float(position - first);
    return {{direction.x * bin, direction.y * bin}, middle * bin, first, int(middle + reach) + 2};
  }

  __device__ static TileWindow window(const Footprint& footprint, int tile, float bin) {
    const float at = footprint.middle + float(tile % Across * 8 - 4 * (Across - 1)) * footprint.direction.x +
                     float(tile / Across * 8 - 4 * (Down - 1)) * footprint.direction.y;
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
