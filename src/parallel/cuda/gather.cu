// A warp sums one 4 x 4 tile of the grid from the samples near it: no atomics, and the same bits on every run.
// Its lanes first take a ray each and count its samples, then a sample each and weigh it, and then add them up.
#include "device/cuda/launch.cuh"
#include "parallel/cuda/tile_sums.cuh"

namespace raymill::cuda {
namespace {

constexpr float tile_middle = 0.5F * (tile - 1);
constexpr int warps = 8;
constexpr int patch_x = 2 * tile;  // The cells that a block's warps cover together.
constexpr int patch_y = 4 * tile;

/// Every ray crosses the middle of the grid. Out to `crowded` cells from it a whole block shares each tile, and those
/// blocks start first; otherwise the launch would end in a long wait for them.
struct BlockMap {
  int crowded;
  int crowded_blocks;
  int patches_across;
};

__device__ int from_centre_outwards(int i) { return i % 2 == 0 ? i / 2 : -(i + 1) / 2; }

__device__ float4 spread_over_tile(const Gridding& gridding, float offset) {
  return {spread_at(gridding, offset + 1.5F), spread_at(gridding, offset + 0.5F), spread_at(gridding, offset - 0.5F),
          spread_at(gridding, offset - 1.5F)};
}

__device__ int running_total(int value) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const int before = __shfl_up_sync(all_lanes, value, step);
    if (int(threadIdx.x) % 32 >= step) value += before;
  }
  return value;
}

/// The first lane whose `total` exceeds `number`, or the last lane.
__device__ int lane_holding(int number, int total) {
  int lane = 0;
#pragma unroll
  for (int step = 16; step > 0; step /= 2) {
    if (__shfl_sync(all_lanes, total, lane + step - 1) <= number) lane += step;
  }
  return lane;
}

/// Adds every `sharers`th ray near the tile whose middle is (x, y), from ray `share` on.
template <class Sums>
__device__ void add_rays(const Gather& job, float x, float y, int share, int sharers, WeighedSamples& samples,
                         Sums& sums) {
  const Gridding& gridding = job.gridding;
  const int lane = int(threadIdx.x) % 32;
  const float reach = gridding.half_width + tile_middle;
  const RaySpan near = rays_near(gridding, x, y, reach, job.first_in_bucket);
  for (int first_ray = share; first_ray < near.count; first_ray += 32 * sharers) {
    const int mine = first_ray + lane * sharers;
    int ray_number = near.first + min(mine, near.count - 1);
    if (ray_number >= gridding.rays) ray_number -= gridding.rays;
    const SampleSpan span = samples_near(gridding, job.rays[ray_number], x, y, reach);
    const int total = running_total(mine < near.count ? span.last - span.first + 1 : 0);
    const int count = __shfl_sync(all_lanes, total, 31);

    for (int first = 0; first < count; first += 32) {
      const int number = min(first + lane, count - 1);
      const int holder = lane_holding(number, total);
      const int k = number + __shfl_sync(all_lanes, span.last + 1 - total, holder);
      const Ray ray = job.rays[__shfl_sync(all_lanes, ray_number, holder)];
      const unsigned sample = unsigned(ray.view) * unsigned(gridding.samples) + unsigned(abs(k));
      // The samples then travel while their weights are worked out. Neighbours on a ray share out a run's slices.
#pragma unroll
      for (int line = 0; line < Sums::lanes; line += 16) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(job.polar + std::size_t(sample) * Sums::lanes + line));
      }
      const float4 along_x = spread_over_tile(gridding, offset_of(float(k), ray.x, ray.x_rest, x));
      __syncwarp();
      samples.along_x[lane] = first + lane < count ? along_x : float4{};
      samples.along_y[lane] = spread_over_tile(gridding, offset_of(float(k), ray.y, ray.y_rest, y));
      samples.place[lane] = {sample, unsigned(k) & 0x80000000U};
      __syncwarp();
      sums.add(samples, min(count - first, 32), job.polar);
    }
  }
}

/// Leaves the block's total in its first warp.
template <int Count>
__device__ void add_across_warps(float2 (&sums)[Count]) {
  __shared__ float2 passed[Count][32];
  const int lane = int(threadIdx.x) % 32;
  const int warp = int(threadIdx.x) / 32;
  for (int giver = warps - 1; giver > 0; --giver) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (warp == giver) passed[i][lane] = sums[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (warp == giver - 1) sums[i] = {sums[i].x + passed[i][lane].x, sums[i].y + passed[i][lane].y};
    }
  }
}

template <class Sums>
__global__ __launch_bounds__(32 * warps, 3) void gather_tiles(Gather job, BlockMap map) {
  __shared__ WeighedSamples samples[warps];
  const int warp = int(threadIdx.x) / 32;
  const int block = int(blockIdx.x);
  const bool shared_tile = block < map.crowded_blocks;
  int x0 = 0;
  int y0 = 0;
  if (shared_tile) {
    x0 = block % (map.crowded / tile) * tile;
    y0 = from_centre_outwards(block / (map.crowded / tile)) * tile;
  } else {
    const int patch = block - map.crowded_blocks;
    x0 = patch % map.patches_across * patch_x + warp / (patch_y / tile) * tile;
    y0 = from_centre_outwards(patch / map.patches_across) * patch_y + warp % (patch_y / tile) * tile;
    const int edge = job.gridding.grid / 2;
    if (x0 > edge || y0 < -edge || y0 >= edge || (x0 < map.crowded && y0 >= -map.crowded && y0 < map.crowded)) return;
  }

  // The grid is periodic, so a tile at its edge also lies just beyond the opposite one.
  Sums sums{};
  const auto period = float(job.gridding.grid);
#pragma unroll 1
  for (int image = 0; image < 3; ++image) {
    const float x = float(x0) + tile_middle - (image == 1 ? period : 0);
    const float y = float(y0) + tile_middle - (image == 2 ? copysignf(period, float(y0)) : 0);
    add_rays(job, x, y, shared_tile ? warp : 0, shared_tile ? warps : 1, samples[warp], sums);
  }
  if (shared_tile) add_across_warps(sums.values);
  if (!shared_tile || warp == 0) sums.store(job.cells, x0, y0 < 0 ? y0 + job.gridding.grid : y0);
}

template <int Lanes>
auto kernel_for(int capability) {
  return generation_of(capability) == Generation::turing ? gather_tiles<PlainSums<Lanes>>
                                                         : gather_tiles<TensorSums<Lanes>>;
}

}  // namespace

void gather(const Gather& job, int lanes, int capability, Queue& queue) {
  const int edge = job.gridding.grid / 2;
  const int crowded = crowded_cells(job.gridding);
  const BlockMap map{crowded, 2 * (crowded / tile) * (crowded / tile), int(ceil_div(half_grid(job.gridding), patch_x))};
  const Index patches = 2 * ceil_div(edge, patch_y) * map.patches_across;
  const auto kernel = lanes == 1    ? gather_tiles<PlainSums<1>>
                      : lanes == 2  ? gather_tiles<PlainSums<2>>
                      : lanes == 4  ? gather_tiles<PlainSums<4>>
                      : lanes == 8  ? kernel_for<8>(capability)
                      : lanes == 16 ? kernel_for<16>(capability)
                                    : kernel_for<32>(capability);
  launch(queue, {dim3(map.crowded_blocks + patches), dim3(32 * warps)}, kernel, job, map);
}

}  // namespace raymill::cuda
