// Back-projection of a few slices in float32, from windows of the filtered rows in shared memory.
#include "device/cuda/launch.cuh"
#include "parallel/cuda/direct.cuh"

namespace raymill::cuda {
namespace {

// A warp takes one row of a block's tiles, and a thread one column of those.
constexpr int warps = 4;
constexpr int threads = 32 * warps;
constexpr int block_side = 32;
constexpr int pixels_per_thread = 8;
constexpr int half_window = 23;  // Columns: half the block's diagonal, and one to interpolate.
constexpr int staged_bins = 1536;
constexpr int most_staged = 32;

// Adding this leaves the whole part in the low bits, at four times the rate of a conversion.
constexpr float shift = 0x1p23F;

/// The slices that a block does together, and so with the same weights.
template <int Slices>
struct alignas(Slices * sizeof(float)) Values {
  float of[Slices];
};

struct alignas(16) Frame {
  float2 direction;
  unsigned offset;  ///< The window's, in bytes, less what `shift` adds.
};

template <int Slices>
struct Stage {
  Values<Slices> windows[staged_bins];
  Frame frames[most_staged];
  float middles[warps * warps][most_staged + 1];  ///< Where each tile's middle lands in each window.
};

struct Job {
  DirectGeometry geometry;
  View3<const float> filtered;
  int first_view;
  int end_view;

  [[nodiscard]] __device__ int window() const { return (2 * half_window + 2) * geometry.oversample; }
};

/// The last slice stands in for any beyond it.
template <int Slices>
__device__ int slice_of(const Job& job, int i) {
  return min(int(blockIdx.z) * Slices + i, int(job.filtered.frames) - 1);
}

template <int Slices, bool RoundToHalf>
__device__ void stage_views(const Job& job, int first, int count, const Values<Slices>& scales, Stage<Slices>& stage) {
  const int lane = int(threadIdx.x) % 32;
  const int oversample = job.geometry.oversample;
  const int warp = int(threadIdx.x) / 32;
  const TiledView& mine = job.geometry.views[first + min(lane, count - 1)];
  const Fixed first_tile = mine.middle_of(int(blockIdx.x) * warps, int(blockIdx.y) * warps);
  const int origin = whole_bins(first_tile + (warps - 1) * (mine.across + mine.down) / 2) - half_window;
#pragma unroll
  for (int tile = 0; tile < warps; ++tile) {
    stage.middles[warp * warps + tile][lane] =
        job.geometry.distance(first_tile + tile * mine.across + warp * mine.down, origin);
  }
  if (warp == 0) {
    stage.frames[lane] = {mine.direction,
                          (lane * job.window() - __float_as_uint(shift)) * unsigned{sizeof(Values<Slices>)}};
  }
#pragma unroll 1
  for (int first_bin = 0; first_bin < job.window(); first_bin += 32) {
    const int bin = min(first_bin + lane, job.window() - 1);
#pragma unroll 4
    for (int view = warp; view < count; view += warps) {
      const float* from = job.filtered.row(0, first + view) + __shfl_sync(all_lanes, origin, view) * oversample + bin;
      Values<Slices> values;
#pragma unroll
      for (int i = 0; i < Slices; ++i) {
        const float value = __ldg(from + slice_of<Slices>(job, i) * job.filtered.frame_stride);
        values.of[i] = RoundToHalf ? __half2float(__float2half_rn(value * scales.of[i])) : value;
      }
      stage.windows[view * job.window() + bin] = values;
    }
  }
}

template <int Slices, bool RoundToHalf>
__device__ void interpolate(const Stage<Slices>& stage, unsigned offset, float position, Values<Slices>& sums) {
  const float shifted = __fadd_rd(position, shift);
  const auto* bins = reinterpret_cast<const Values<Slices>*>(
      reinterpret_cast<const char*>(stage.windows) + (__float_as_uint(shifted) * unsigned{sizeof sums} + offset));
  const Values<Slices> left = bins[0];
  const Values<Slices> right = bins[1];
  const float fraction = position - (shifted - shift);
  const float2 weights = RoundToHalf ? __half22float2(hat_pair(fraction, 1)) : float2{1 - fraction, fraction};
#pragma unroll
  for (int i = 0; i < Slices; ++i) sums.of[i] = fmaf(left.of[i], weights.x, fmaf(right.of[i], weights.y, sums.of[i]));
}

template <int Slices, bool RoundToHalf>
__global__ __launch_bounds__(threads) void backproject(const __grid_constant__ Job job) {
  __shared__ Stage<Slices> stage;
  const int lane = int(threadIdx.x) % 32;
  const int warp = int(threadIdx.x) / 32;
  const int staged = min(staged_bins / job.window(), most_staged);
  Values<Slices> scales;
#pragma unroll
  for (int i = 0; i < Slices; ++i) {
    scales.of[i] = RoundToHalf ? half_scale(job.geometry.peaks[slice_of<Slices>(job, i)]) : 1;
  }

  Values<Slices> sums[pixels_per_thread] = {};
  for (int first = job.first_view; first < job.end_view; first += staged) {
    const int count = min(staged, job.end_view - first);
    __syncthreads();
    stage_views<Slices, RoundToHalf>(job, first, count, scales, stage);
    __syncthreads();

    // A warp's pixels lie in one row and so on at most 32 consecutive columns: no bank conflicts.
#pragma unroll 2
    for (int view = 0; view < count; ++view) {
      const auto [direction, offset] = stage.frames[view];
      const float middle = fmaf(float(lane % 8) - 3.5F, direction.x, stage.middles[threadIdx.x / 8][view]);
#pragma unroll
      for (int row = 0; row < pixels_per_thread; ++row) {
        interpolate<Slices, RoundToHalf>(stage, offset, fmaf(float(row) - 3.5F, direction.y, middle), sums[row]);
      }
    }
  }

  const View3<float>& slices = job.geometry.slices;
  const int x = int(blockIdx.x) * block_side + lane;
  with_adder(job.first_view == 0, [&](auto add) {
#pragma unroll
    for (int i = 0; i < Slices; ++i) {
      const int slice = int(blockIdx.z) * Slices + i;
      const float unscale = __fdividef(1, scales.of[i]);
#pragma unroll
      for (int row = 0; row < pixels_per_thread; ++row) {
        const int y = int(blockIdx.y) * block_side + warp * pixels_per_thread + row;
        if (slice < slices.frames && y < slices.rows && x < slices.columns)
          add(&slices(slice, y, x), unscale * sums[row].of[i]);
      }
    }
  });
}

template <int Slices>
void launch_with(const Job& job, bool round_to_half, Queue& queue) {
  const Index across = ceil_div(job.geometry.slices.columns, block_side);
  launch(queue, {dim3(across, across, ceil_div(job.geometry.slices.frames, Slices)), threads},
         round_to_half ? backproject<Slices, true> : backproject<Slices, false>, job);
}

}  // namespace

void backproject_plain(const DirectGeometry& geometry, View3<const float> filtered, const Range& views,
                       bool round_to_half, Queue& queue) {
  const Job job{geometry, filtered, int(views.begin), int(views.end)};
  if (geometry.slices.frames == 1) return launch_with<1>(job, round_to_half, queue);
  if (geometry.slices.frames == 2) return launch_with<2>(job, round_to_half, queue);
  launch_with<4>(job, round_to_half, queue);
}

}  // namespace raymill::cuda
