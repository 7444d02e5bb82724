// Back-projection for any matrices and any size of voxel, in float32 through the cache.
#include <algorithm>

#include "cone/cuda/launches.cuh"

namespace raymill::cuda {
namespace {

constexpr int side = 16;
constexpr int deep = 8;
static_assert(staged_block == Shape{4 * deep, side, side} && fan_block == Shape{1, 2 * side, 2 * side});

using cuda::split;
__device__ Split split(double position) { return {int(floor(position)), float(position - floor(position))}; }
__device__ float inverse(float w) { return __fdividef(1, w); }
__device__ double inverse(double w) { return 1 / w; }

/// With the part of the store that a block may read, counted from `origin`.
template <class Real>
struct StoredView {
  LocalRow<Real> column, row, w;
  Real first_column, last_column, first_row, last_row;
  const float* origin;
};

/// The views that a block takes: how many, and which of them a thread's own number is, or -1.
struct Taken {
  int count;
  int place;
};

__device__ Taken views_taken(const ConeLaunch& launch, int3 corner, int block_side, int view) {
  if (launch.left_views == nullptr) return {launch.views, view < launch.views ? view : -1};
  const unsigned* words = launch.left_by(corner, block_side);
  Taken taken{0, -1};
#pragma unroll
  for (int word = 0; word < words_of_left_views; ++word) {
    const unsigned own = 1U << view % 32;
    if (word == view / 32 && (words[word] & own) != 0) taken.place = taken.count + __popc(words[word] & (own - 1));
    taken.count += __popc(words[word]);
  }
  return taken;
}

/// A thread owns `Depth` slices of `Tiles` x `Tiles` lines. A `Fan` samples one row.
template <class Real, int Depth, int Tiles, bool Fan>
__global__ __launch_bounds__(side* side) void backproject(ConeLaunch launch, View3<const float> filtered) {
  __shared__ StoredView<Real> views[most_views_per_launch];
  constexpr Real middle = 0.5F * (Tiles * side - 1);
  constexpr Real middle_slice = 0.5F * (Depth - 1);
  const int thread = int(threadIdx.x);
  const int3 corner{int(blockIdx.x) * Tiles * side, int(blockIdx.y) * Tiles * side, launch.block_slice(Depth)};
  const Taken taken = views_taken(launch, corner, Tiles * side, thread);
  if (taken.count == 0) return;
  if (taken.place >= 0) {
    const auto [column, row, w, origin] =
        local_view<Real>(launch, thread, corner.z + double(middle_slice), corner.y + middle, corner.x + middle);
    views[taken.place] = {column,
                          row,
                          w,
                          Real(-origin.x),
                          Real(filtered.columns - 2 - origin.x),
                          Real(-origin.y),
                          Real(filtered.rows - 2 - origin.y),
                          filtered.row(thread, origin.y) + origin.x};
  }
  __syncthreads();

  // A warp is 8 x 4 voxels, which keeps its samples in few cache lines at any angle.
  const int x = thread % 8 + thread / 32 % 2 * 8;
  const int y = thread / 8 % 4 + thread / 64 * 4;
  const auto step_of = [](int i) { return int3{i % Tiles * side, i / Tiles % Tiles * side, i / (Tiles * Tiles)}; };
  const int pitch = int(filtered.row_stride);
  float sums[Depth * Tiles * Tiles] = {};
  for (int number = 0; number < taken.count; ++number) {
    const StoredView<Real> view = views[number];
#pragma unroll
    for (int i = 0; i < Depth * Tiles * Tiles; ++i) {
      const auto at = [&](const LocalRow<Real>& row) {
        const Real in_middle = row.at(y + step_of(i).y - middle, x + step_of(i).x - middle);
        return Depth > 1 ? in_middle + (step_of(i).z - middle_slice) * row.per_slice : in_middle;
      };
      const Real nearness = at(view.w) > least_w ? inverse(at(view.w)) : 0;
      const Split column = split(min(max(at(view.column) * nearness, view.first_column), view.last_column));
      const auto along = [&](const float* left) { return column.between(__ldg(left), __ldg(left + 1)); };
      float value = 0;
      if constexpr (Fan) {
        value = along(view.origin + column.whole);
      } else {
        const Split row = split(min(max(at(view.row) * nearness, view.first_row), view.last_row));
        const float* cell = view.origin + (Index{row.whole} * pitch + column.whole);
        value = row.between(along(cell), along(cell + pitch));
      }
      sums[i] = fmaf(value, float(nearness * nearness), sums[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < Depth * Tiles * Tiles; ++i) {
    launch.add(corner.z + step_of(i).z, corner.y + y + step_of(i).y, corner.x + x + step_of(i).x, sums[i]);
  }
}

template <int Depth, int Tiles, bool Fan>
void launch_blocks(const ConeLaunch& job, bool wide, View3<const float> filtered, Queue& queue) {
  launch(queue, {job.blocks({Depth, Tiles * side, Tiles * side}), side * side},
         wide ? backproject<double, Depth, Tiles, Fan> : backproject<float, Depth, Tiles, Fan>, job, filtered);
}

}  // namespace

bool is_fan(const Fdk& plan) {
  return std::ranges::all_of(plan.matrices, [](const ViewMatrix& view) { return view.row == ViewMatrix::Row{}; });
}

Sampling sampling_for(const Fdk& plan) {
  const bool thin = plan.volume[0] < deep;
  const WindowBounds bounds = window_bounds(plan, thin ? Shape{1, 2 * side, 2 * side} : Shape{deep, side, side});
  return {
      .thin = thin, .fan = is_fan(plan), .wide = bounds.longer() > (plan.precision == Precision::high ? 128 : 4096)};
}

void backproject_general(const ConeLaunch& job, const Sampling& sampling, View3<const float> filtered, Queue& queue) {
  if (sampling.thin && sampling.fan) return launch_blocks<1, 2, true>(job, sampling.wide, filtered, queue);
  if (sampling.thin) return launch_blocks<1, 2, false>(job, sampling.wide, filtered, queue);
  if (job.voxels.frames < deep / 2) return launch_blocks<1, 1, false>(job, sampling.wide, filtered, queue);
  launch_blocks<deep, 1, false>(job, sampling.wide, filtered, queue);
}

}  // namespace raymill::cuda
