// The products of direct_tiles.cuh on Turing and Ampere, where a warp has one tile and one plane of slices.
#include "parallel/cuda/direct_tiles.cuh"

namespace raymill::cuda {
namespace {

using Block = TileBlock<4, 3>;
constexpr int warps = Block::tiles;
constexpr int most_bins = 41;
static_assert(Block::fits(most_bins));

struct alignas(16) StagedRay {
  uint4 samples[most_bins * groups_per_plane];
  TileWindow windows[Block::tiles];
  float2 direction;
  int first_bin;
};

/// Two stages fill the generation's smallest shared memory.
template <Generation G>
constexpr int rays_per_stage = shared_bytes_of(G) / (2 * sizeof(StagedRay));

/// One set for each pair of the tile's rows.
using Sums = float[4][slices_per_plane / 2];

template <Generation G>
__device__ void stage_ray(const TensorJob& job, int ray, StagedRay& staged) {
  const int lane = int(threadIdx.x) % 32;
  const Footprint footprint = Block::footprint(job, ray);
  if (lane < Block::tiles) staged.windows[lane] = Block::window(job, footprint, lane);
  if (lane == 0) {
    staged.direction = footprint.view->direction;
    staged.first_bin = footprint.first;
  }
  const uint4* from = job.bin(0, ray, footprint.first);
#pragma unroll 4
  for (int i = lane; i < footprint.bins * groups_per_plane; i += 32) stage_copy<G>(staged.samples + i, from + i);
}

template <Generation G>
__device__ void add_ray(const StagedRay& ray, int tile, float bin, Sums& sums) {
  const int lane = int(threadIdx.x) % 32;
  const TileWindow window = ray.windows[tile];
  const float2 direction = ray.direction;
  uint4 weights[4];
#pragma unroll
  for (int set = 0; set < 4; ++set) {
    const float upper = lane_distance(direction, 2 * set, bin) + window.position;
    const float lower = upper + direction.y;
    weights[set] = {bits_of(hat_pair(upper, bin)), bits_of(hat_pair(lower, bin)),
                    bits_of(hat_pair(fmaf(-8, bin, upper), bin)), bits_of(hat_pair(fmaf(-8, bin, lower), bin))};
  }
  const int row = window.start + lane % 16;
#pragma unroll
  for (int group = 0; group < groups_per_plane; group += 2) {
    const int place = swizzled(group + lane / 16, ray.first_bin + row);
    const uint4 b = load_transposed(shared_address(ray.samples + row * groups_per_plane + place));
#pragma unroll
    for (int set = 0; set < 4; ++set) {
      multiply_add<G>(&sums[set][4 * group], weights[set], b.x, b.y);
      multiply_add<G>(&sums[set][4 * group + 4], weights[set], b.z, b.w);
    }
  }
}

template <Generation G>
__global__ __launch_bounds__(32 * warps, 1) void backproject(const __grid_constant__ TensorJob job) {
  constexpr int staged = rays_per_stage<G>;
  static_assert(staged <= warps);
  extern __shared__ uint4 memory[];
  if constexpr (compiled_for(G)) {
    if (Block::corner().x >= job.geometry.slices.columns) return;
    auto* stages = reinterpret_cast<StagedRay(*)[staged]>(memory);
    // The shuffle shows the compiler that this is one value for the warp, which frees registers for the sums.
    const int warp = __shfl_sync(all_lanes, int(threadIdx.x) / 32, 0);
    Sums sums = {};
    for (int step = -1; step * staged < job.rays(); ++step) {
      await_copies<G, 0>();
      const int ahead = (step + 1) * staged + warp;
      if (warp < staged && ahead < job.rays()) stage_ray<G>(job, ahead, stages[(step + 1) % 2][warp]);
      commit_copies<G>();
      const int count = step < 0 ? 0 : min(staged, job.rays() - step * staged);
#pragma unroll 1
      for (int i = 0; i < count; ++i) add_ray<G>(stages[step % 2][i], warp, float(job.geometry.oversample), sums);
    }
    const int2 corner = Block::corner(warp);
#pragma unroll
    for (int set = 0; set < 4; ++set) store_sums(job, sums[set], {corner.x, corner.y + 2 * set});
  } else {
    __trap();
  }
}

template <Generation G>
void launch_planes(const TensorJob& job, Queue& queue) {
  const View3<float>& slices = job.geometry.slices;
  for (const Range& some : runs_of({0, slices.frames}, slices_per_plane)) {
    TensorJob plane = job;
    plane.geometry.slices = frames_of(slices, some);
    plane.geometry.peaks += some.begin;
    plane.samples.data = job.samples.row(some.begin / slices_per_plane, 0);
    launch(queue, {Block::grid(slices.columns), 32 * warps, 2 * rays_per_stage<G> * int(sizeof(StagedRay))},
           backproject<G>, plane);
  }
}

}  // namespace

void backproject_tensor(const TensorJob& job, Generation generation, Queue& queue) {
  using enum Generation;
  switch (generation) {
    case turing:
      return launch_planes<turing>(job, queue);
    case ampere:
      return launch_planes<ampere>(job, queue);
    case hopper:
      return backproject_hopper(job, Part::rounded, queue);
  }
}

}  // namespace raymill::cuda
