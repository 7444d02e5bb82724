// Back-projection as a matrix product. For one view an 8 x 8 tile of pixels touches at most 12 bins, so its update is
// (64 pixels x 16 bins) interpolation weights, made in registers, times (16 bins x 64 slices) samples.
//
// Oversampling needs no wider window: each phase of the finer row acts as a view of its own, shifted by its fraction
// of a bin and seen through a narrower hat. Such a view and phase is a "ray" here.
#include "device/cuda/launch.cuh"
#include "device/cuda/tensor_cores.cuh"
#include "parallel/cuda/direct.cuh"
#include "parallel/cuda/methods.hpp"

namespace raymill::cuda {
namespace {

constexpr int groups = direct_depth / slices_per_group;
constexpr int window = 47;         // Bins that a block's tiles may address for one ray...
constexpr int window_middle = 22;  // ...and the one under its middle.
constexpr int strip_width = 384;   // Blocks that run together form a square, and so share bins in the L2 cache.

/// A lane holds `Across` sets of sums, each for one pair of a tile's rows. On Hopper four warps share a row of tiles,
/// two pixel rows of each to a warp. Before it, a warp has one tile to itself, and `Across` is 4.
template <Generation G, int Across, int Down, int Stages, int RaysPerStage, int Run>
struct Tiling {
  static constexpr Generation generation = G;
  static constexpr bool hopper = G == Generation::hopper;
  static constexpr int across = Across;
  static constexpr int tiles = Across * Down;
  static constexpr int warps = 4 * Down;
  static constexpr int width = 8 * Across;
  static constexpr int height = 8 * Down;
  static constexpr int stages = Stages;
  static constexpr int rays_per_stage = RaysPerStage;
  static constexpr int run = Run;

  __device__ static int tile_of(int warp, int set) { return hopper ? warp / 4 * Across + set : warp; }
  __device__ static int upper_row_of(int warp, int set) { return 2 * (hopper ? warp % 4 : set); }
};

struct alignas(8) Tile {
  float position;         ///< Of its middle, from the eighth bin of its 16, in oversampled bins.
  std::uint32_t address;  ///< Of those bins in shared memory, over 16.
};

template <class T>
struct alignas(16) StagedRay {
  uint4 samples[groups][window];
  Tile tiles[T::tiles];
  float2 direction;  ///< In oversampled bins.
};

template <class T>
using Sums = float[T::across][32];

struct Job {
  DirectGeometry geometry;
  View3<const uint4> samples;
  int first_ray;
  int end_ray;
};

template <class T>
__device__ int2 block_corner() {
  return {int(blockIdx.z * gridDim.x + blockIdx.x) * T::width, int(blockIdx.y) * T::height};
}

/// One warp copies the bins that the block can touch, and notes where each tile starts in them.
template <class T>
__device__ void stage_ray(const Job& job, int ray, StagedRay<T>& staged) {
  constexpr float2 half_block{0.5F * (T::width - 1), 0.5F * (T::height - 1)};
  const int lane = int(threadIdx.x) % 32;
  const int2 corner = block_corner<T>();
  const auto oversample = float(job.geometry.oversample);
  const int view = ray / job.geometry.oversample;
  const float phase = __fdividef(float(ray - view * job.geometry.oversample), oversample);
  const ViewDirection exact = job.geometry.views[view].direction;
  const double position =
      job.geometry.position(job.geometry.views[view], float(corner.x) + half_block.x, float(corner.y) + half_block.y) -
      phase;
  const int origin = int(position) - window_middle;
  const auto middle = float(position - origin);
  const float2 direction{float(exact.x), float(exact.y)};

  if (lane < T::tiles) {
    const float at = middle + (float(lane % T::across * 8) + 3.5F - half_block.x) * direction.x +
                     (float(lane / T::across * 8) + 3.5F - half_block.y) * direction.y;
    const float nearest = rintf(at);
    staged.tiles[lane] = {(at - nearest) * oversample, shared_address(staged.samples) / 16 + int(nearest) - 7};
    if (lane == 0) staged.direction = {direction.x * oversample, direction.y * oversample};
  }
  const float reach = half_block.x * fabsf(direction.x) + half_block.y * fabsf(direction.y) + 0.01F;
  const int last = int(middle + reach) + 1;
#pragma unroll 1
  for (int bin = int(middle - reach) + lane; bin <= last; bin += 32) {
    const uint4* from = job.samples.row(ray, 0) + origin + bin;
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      if (group < int(job.samples.rows)) stage_copy<T::generation>(&staged.samples[group][bin], from);
      from += job.samples.row_stride;
    }
  }
}

/// A lane's part of the weights of two pixel rows: `distance` from its first bin to its pixel in the upper row.
__device__ uint4 weights_at(float distance, float next_row, float bin) {
  const float below = distance + next_row;
  return {bits_of(hat_pair(distance, bin)), bits_of(hat_pair(below, bin)),
          bits_of(hat_pair(fmaf(-8, bin, distance), bin)), bits_of(hat_pair(fmaf(-8, bin, below), bin))};
}

template <class T>
__device__ void add_ray(const StagedRay<T>& ray, int warp, float bin, Sums<T>& sums) {
  const int lane = int(threadIdx.x) % 32;
  const float2 direction = ray.direction;
  const float across = fmaf(float(lane / 4) - 3.5F, direction.x, float(7 - lane % 4 * 2) * bin);
  Tile tiles[T::across];
#pragma unroll
  for (int set = 0; set < T::across; ++set) tiles[set] = ray.tiles[T::tile_of(warp, set)];
#pragma unroll
  for (int first = 0; first < T::across; first += T::run) {
    uint4 weights[T::run];
#pragma unroll
    for (int i = 0; i < T::run; ++i) {
      const float down = fmaf(float(T::upper_row_of(warp, first + i)) - 3.5F, direction.y, across);
      weights[i] = weights_at(down + tiles[first + i].position, direction.y, bin);
    }
    if constexpr (T::hopper) {
#pragma unroll
      for (uint4& operand : weights) pin(operand);
      begin_products();
#pragma unroll
      for (int i = 0; i < T::run; ++i)
        group_multiply_add<window>(sums[first + i], weights[i], tiles[first + i].address);
      end_products();
      await_products<0>();
    } else {
#pragma unroll
      for (int group = 0; group < groups; group += 2) {
        const uint4 b = load_transposed(16 * (tiles[0].address + (group + lane / 16) * window + lane % 16));
#pragma unroll
        for (int i = 0; i < T::run; ++i) {
          multiply_add<T::generation>(&sums[first + i][4 * group], weights[i], b.x, b.y);
          multiply_add<T::generation>(&sums[first + i][4 * group + 4], weights[i], b.z, b.w);
        }
      }
    }
  }
}

template <class T>
__device__ void store_sums(const Job& job, int warp, const Sums<T>& sums) {
  const int lane = int(threadIdx.x) % 32;
  const int2 corner = block_corner<T>();
  const View3<float>& slices = job.geometry.slices;
#pragma unroll
  for (int i = 0; i < 2 * groups; ++i) {
    const int slice = i / 2 * slices_per_group + lane % 4 * 2 + i % 2;
    if (slice >= slices.frames) continue;
    const float unscale = __fdividef(1, half_scale(job.geometry.peaks[slice]));
#pragma unroll
    for (int row = 0; row < 2 * T::across; ++row) {
      const int set = row / 2;
      const int x = corner.x + T::tile_of(warp, set) % T::across * 8 + lane / 4;
      const int y = corner.y + T::tile_of(warp, set) / T::across * 8 + T::upper_row_of(warp, set) + row % 2;
      if (x >= slices.columns || y >= slices.rows) continue;
      float& pixel = slices(slice, y, x);
      pixel = fmaf(sums[set][i / 2 * 4 + row % 2 * 2 + i % 2], unscale, job.first_ray == 0 ? 0 : pixel);
    }
  }
}

template <class T>
constexpr int ring_bytes = T::stages * T::rays_per_stage * int(sizeof(StagedRay<T>));

template <class T>
__device__ void backproject_block(const Job& job, StagedRay<T>* ring) {
  if (block_corner<T>().x >= job.geometry.slices.columns) return;

  // Bins that are never staged still meet zero weights, and so must be finite.
  for (int i = int(threadIdx.x); i < ring_bytes<T> / 16; i += 32 * T::warps) reinterpret_cast<uint4*>(ring)[i] = {};
  __syncthreads();

  // The shuffle shows the compiler that this is one value for the warp, which frees registers for the sums.
  const int warp = __shfl_sync(all_lanes, int(threadIdx.x) / 32, 0);
  Sums<T> sums = {};
  const int rays = job.end_ray - job.first_ray;
  for (int step = 1 - T::stages; step * T::rays_per_stage < rays; ++step) {
    await_copies<T::generation, T::stages - 2>();
    const int count = step < 0 ? 0 : min(T::rays_per_stage, rays - step * T::rays_per_stage);
    const StagedRay<T>* staged = ring + (step + T::stages) % T::stages * T::rays_per_stage;
    // Groups of warps stage at different moments, so that the others keep the tensor cores busy meanwhile.
    const int staging_turn = min(T::hopper ? warp / 4 * 4 : 0, count);
#pragma unroll 1
    for (int i = 0; i <= count; ++i) {
      if (i == staging_turn) {
        const int ahead = step + T::stages - 1;
        const int ray = ahead * T::rays_per_stage + warp;
        if (warp < T::rays_per_stage && ray < rays) {
          stage_ray<T>(job, job.first_ray + ray, ring[ahead % T::stages * T::rays_per_stage + warp]);
        }
        commit_copies<T::generation>();
      }
      if (i < count) add_ray<T>(staged[i], warp, float(job.geometry.oversample), sums);
    }
  }
#pragma unroll
  for (auto& set : sums) pin(set);
  store_sums<T>(job, warp, sums);
}

template <class T>
__global__ __launch_bounds__(32 * T::warps, 1) void backproject(const __grid_constant__ Job job) {
  extern __shared__ uint4 memory[];
  if constexpr (compiled_for(T::generation)) {
    backproject_block<T>(job, reinterpret_cast<StagedRay<T>*>(memory));
  } else {
    __trap();
  }
}

template <class T>
void launch_with(const Job& job, Queue& queue) {
  const Index size = job.geometry.slices.columns;
  const Index strips = ceil_div(size, strip_width);
  const dim3 blocks(ceil_div(size, strips * T::width), ceil_div(size, T::height), strips);
  launch(queue, {blocks, 32 * T::warps, ring_bytes<T>}, backproject<T>, job);
}

}  // namespace

void backproject_tensor(const DirectGeometry& geometry, View3<const uint4> samples, const Range& views, int capability,
                        Queue& queue) {
  using enum Generation;
  const Job job{geometry, samples, int(views.begin) * geometry.oversample, int(views.end) * geometry.oversample};
  // The rings fill each generation's smallest shared memory: 64, 100 and 228 KB.
  switch (generation_of(capability)) {
    case turing:
      return launch_with<Tiling<turing, 4, 3, 2, 5, 4>>(job, queue);
    case ampere:
      return launch_with<Tiling<ampere, 4, 3, 2, 8, 4>>(job, queue);
    case hopper:
      return launch_with<Tiling<hopper, 4, 3, 3, 12, 2>>(job, queue);
  }
}

}  // namespace raymill::cuda
