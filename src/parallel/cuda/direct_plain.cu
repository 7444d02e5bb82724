// Back-projection of single slices in float32, from windows of the filtered rows in shared memory.
#include "device/cuda/launch.cuh"
#include "parallel/cuda/direct.cuh"

namespace raymill::cuda {
namespace {

constexpr int block_side = 32;
constexpr int threads = 128;
constexpr int warps = threads / 32;
constexpr int pixels_per_thread = block_side * block_side / threads;
constexpr int half_window = 23;  // Columns: half the block's diagonal, and one to interpolate.
constexpr int window_floats = 3072;
constexpr int most_staged = 32;

template <bool RoundToHalf>
__device__ float interpolate(const float* window, float position, float sum) {
  // Adding 2^23 leaves the whole part in the low bits, at four times the rate of a conversion.
  const float shifted = __fadd_rd(position, 0x1p23F);
  const float* left = window + (__float_as_int(shifted) - 0x4b000000);
  const float fraction = position - (shifted - 0x1p23F);
  const float2 weights = RoundToHalf ? __half22float2(hat_pair(fraction, 1)) : float2{1 - fraction, fraction};
  return fmaf(left[0], weights.x, fmaf(left[1], weights.y, sum));
}

template <bool RoundToHalf>
__global__ __launch_bounds__(threads) void backproject(DirectGeometry geometry, View3<const float> filtered,
                                                       int first_view, int end_view) {
  __shared__ float windows[window_floats];
  __shared__ float4 frames[most_staged];  // The steps along x and y, and where the block's middle lands.
  const int lane = int(threadIdx.x) % 32;
  const int warp = int(threadIdx.x) / 32;
  const int slice = int(blockIdx.z);
  const int x0 = int(blockIdx.x) * block_side;
  const int y0 = int(blockIdx.y) * block_side;
  const float middle = 0.5F * (block_side - 1);
  const int oversample = geometry.oversample;
  const int window = (2 * half_window + 2) * oversample;
  const int staged = min(window_floats / window, most_staged);
  const float scale = RoundToHalf ? half_scale(geometry.peaks[slice]) : 1;

  float sums[pixels_per_thread] = {};
  for (int first = first_view; first < end_view; first += staged) {
    const int count = min(staged, end_view - first);
    __syncthreads();
    int my_origin = 0;
    if (lane < count) {
      const ViewDirection direction = geometry.views[first + lane].direction;
      const double position = geometry.position(geometry.views[first + lane], float(x0) + middle, float(y0) + middle);
      my_origin = int(position) - half_window;
      if (warp == 0) {
        frames[lane] = {float(direction.x) * float(oversample), float(direction.y) * float(oversample),
                        float(position - my_origin) * float(oversample), 0};
      }
    }
    for (int view = warp; view < count; view += warps) {
      const float* from = filtered.row(slice, first + view) + __shfl_sync(all_lanes, my_origin, view) * oversample;
      for (int bin = lane; bin < window; bin += 32) {
        windows[view * window + bin] = RoundToHalf ? __half2float(__float2half_rn(from[bin] * scale)) : from[bin];
      }
    }
    __syncthreads();

    // A warp's pixels lie in one row and so on at most 32 consecutive columns: no bank conflicts.
#pragma unroll 2
    for (int view = 0; view < count; ++view) {
      const float4 frame = frames[view];
      const float position = fmaf(float(lane) - middle, frame.x, fmaf(float(warp) - middle, frame.y, frame.z));
#pragma unroll
      for (int i = 0; i < pixels_per_thread; ++i) {
        sums[i] = interpolate<RoundToHalf>(windows + view * window, fmaf(float(i * warps), frame.y, position), sums[i]);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < pixels_per_thread; ++i) {
    const int y = y0 + warp + i * warps;
    if (x0 + lane >= geometry.slices.columns || y >= geometry.slices.rows) continue;
    float& pixel = geometry.slices(slice, y, x0 + lane);
    pixel = sums[i] / scale + (first_view == 0 ? 0 : pixel);
  }
}

}  // namespace

void backproject_plain(const DirectGeometry& geometry, View3<const float> filtered, const Range& views,
                       bool round_to_half, Queue& queue) {
  const Index across = ceil_div(geometry.slices.columns, block_side);
  launch(queue, {dim3(across, across, geometry.slices.frames), threads},
         round_to_half ? backproject<true> : backproject<false>, geometry, filtered, int(views.begin), int(views.end));
}

}  // namespace raymill::cuda
