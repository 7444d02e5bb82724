// Back-projection for any matrices and any size of voxel, in float32 through the cache.
#include "cone/cuda/launches.cuh"

namespace raymill::cuda {
namespace {

constexpr int side = 16;
constexpr int deep = 8;

struct Split {
  int whole;
  float fraction;
};

__device__ Split split(float position) {
  // The addition leaves the whole part in the low bits, at four times the rate of a conversion.
  const float shifted = __fadd_rd(position, 0x1.8p23F);
  return {__float_as_int(shifted) - 0x4b400000, position - (shifted - 0x1.8p23F)};
}

__device__ Split split(double position) { return {int(floor(position)), float(position - floor(position))}; }
__device__ float inverse(float w) { return __fdividef(1, w); }
__device__ double inverse(double w) { return 1 / w; }

template <class Real, int Depth>
__global__ __launch_bounds__(side* side) void backproject(ConeLaunch launch, View3<const float> filtered) {
  __shared__ LocalView<Real> views[most_views_per_launch];
  constexpr Real middle = 0.5F * (side - 1);
  constexpr Real middle_slice = 0.5F * (Depth - 1);
  const int thread = int(threadIdx.x);
  const int3 corner{int(blockIdx.x) * side, int(blockIdx.y) * side, launch.block_slice(Depth)};
  if (thread < launch.views) {
    views[thread] =
        local_view<Real>(launch, thread, corner.z + double(middle_slice), corner.y + middle, corner.x + middle);
  }
  __syncthreads();

  // A warp is 8 x 4 voxels, which keeps its samples in few cache lines at any angle.
  const int x = thread % 8 + thread / 32 % 2 * 8;
  const int y = thread / 8 % 4 + thread / 64 * 4;
  const int pitch = int(filtered.row_stride);
  float sums[Depth] = {};
  for (int number = 0; number < launch.views; ++number) {
    const LocalView<Real> view = views[number];
    const float* origin = filtered.row(number, view.origin.y) + view.origin.x;
    const auto on_store = [](Real position, int origin, Index size) {
      return split(min(max(position, Real(-origin)), Real(int(size) - 2 - origin)));
    };
#pragma unroll
    for (int slice = 0; slice < Depth; ++slice) {
      const auto at = [&](const LocalRow<Real>& row) {
        return row.at(y - middle, x - middle) + (slice - middle_slice) * row.per_slice;
      };
      const Real nearness = at(view.w) > least_w ? inverse(at(view.w)) : 0;
      const Split column = on_store(at(view.column) * nearness, view.origin.x, filtered.columns);
      const Split row = on_store(at(view.row) * nearness, view.origin.y, filtered.rows);
      const auto along = [&](const float* left) {
        return fmaf(column.fraction, __ldg(left + 1) - __ldg(left), __ldg(left));
      };
      const float* cell = origin + (Index{row.whole} * pitch + column.whole);
      const float upper = along(cell);
      sums[slice] =
          fmaf(fmaf(row.fraction, along(cell + pitch) - upper, upper), float(nearness * nearness), sums[slice]);
    }
  }
#pragma unroll
  for (int slice = 0; slice < Depth; ++slice) launch.add(corner.z + slice, corner.y + y, corner.x + x, sums[slice]);
}

}  // namespace

bool needs_wide_positions(const Fdk& plan) {
  const WindowBounds bounds = window_bounds(plan, {deep, side, side});
  return std::max(bounds.columns, bounds.rows) > (plan.precision == Precision::high ? 64 : 4096);
}

void backproject_general(const ConeLaunch& job, View3<const float> filtered, bool wide, Queue& queue) {
  const bool thin = job.voxels.frames < deep / 2;
  const auto kernel = wide ? (thin ? backproject<double, 1> : backproject<double, deep>)
                           : (thin ? backproject<float, 1> : backproject<float, deep>);
  launch(queue, {job.blocks({thin ? 1 : deep, side, side}), side * side}, kernel, job, filtered);
}

}  // namespace raymill::cuda
