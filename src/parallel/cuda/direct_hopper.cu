// The products of direct_tiles.cuh on Hopper. Groups of four warps multiply, each warp taking two pixel rows of its
// group's tiles. One more group keeps a ring of stages filled by bulk copies, with a warp to each stage.
#include "device/cuda/bulk_copies.cuh"
#include "parallel/cuda/direct_tiles.cuh"

namespace raymill::cuda {
namespace {

constexpr int stages = 4;
constexpr int groups = 2;

/// The sums fill most of the registers, and the ring the shared memory. Making weights takes from the tensor cores'
/// time: at 2048 x 2048 they cost 0.08 ms a slice with one plane, and 0.02 with two.
template <int Planes>
struct Tiling : std::conditional_t<Planes == 1, TileBlock<4, 3>, TileBlock<3, 2>> {
  static constexpr int planes = Planes;
  static constexpr int sets = Tiling::tiles / groups;
  static constexpr int rays_per_stage = Planes == 1 ? 8 : 5;
  static constexpr int rows = Planes == 1 ? 48 : 40;
  static_assert(Tiling::fits(rows - 7));
};

struct alignas(8) Tile {
  float position;
  std::uint32_t operand;
};

/// What one group needs to know of a ray.
template <class T>
struct alignas(16) Tiles {
  float2 direction;
  Tile of_set[T::sets];
};

template <class T>
struct Ring {
  /// A bin lies in a row of the same number modulo 8, which makes its order of groups the tensor cores' own.
  uint4 samples[stages][T::rays_per_stage][T::planes][T::rows][groups_per_plane];
  Tiles<T> tiles[stages][T::rays_per_stage][groups];
  Barrier full[stages];
  Barrier empty[stages];
};

template <class T>
using Sums = float[T::sets][T::planes * slices_per_plane / 2];

/// One warp's work. Four lanes share a ray.
template <class T>
__device__ void fill_stage(const TensorJob& job, int stage, Ring<T>& ring) {
  const int slot = int(threadIdx.x) % 32 / 4;
  const int part = int(threadIdx.x) % 4;
  if (slot >= T::rays_per_stage) return;
  for (int step = stage; step * T::rays_per_stage < job.rays(); step += stages) {
    // The last stage is made up with copies of the last ray, which no tile comes near.
    const int wanted = step * T::rays_per_stage + slot;
    const int ray = min(wanted, job.rays() - 1);
    const Footprint footprint = T::footprint(job, ray);
    auto& planes = ring.samples[stage][slot];
    const int first_row = int(unsigned(footprint.first) % 8);
    ring.empty[stage].await(step / stages - 1);
    if (part < T::planes) {
      bulk_copy(planes[part][first_row], job.bin(part, ray, footprint.first), footprint.bins * int(sizeof planes[0][0]),
                ring.full[stage]);
    }
    Tiles<T>* tiles = ring.tiles[stage][slot];
    if (part < groups) tiles[part].direction = footprint.view->direction;
    for (int tile = part; tile < T::tiles; tile += 4) {
      const TileWindow window = T::window(job, footprint, tile);
      tiles[tile / T::sets].of_set[tile % T::sets] = {
          ray == wanted ? window.position : 1e4F,
          swizzled_operand(planes[0][first_row + window.start], sizeof planes[0])};
    }
    ring.full[stage].arrive();
  }
}

/// Makes a lane's weights for one pixel row. Only one of its two pairs of bins can be near, in every tile the same one.
template <Part P>
class RowWeights {
 public:
  __device__ RowWeights(float distance, float bin)
      : distance_(distance > 4.5F * bin ? fmaf(-8, bin, distance) : distance),
        is_near_(distance > 4.5F * bin ? __floats2half2_rn(0, 1) : __floats2half2_rn(1, 0)) {}

  [[nodiscard]] __device__ uint2 at(float position, float bin) const {
    const float distance = distance_ + position;
    const __half2 first = __low2half2(is_near_);
    const __half2 second = __high2half2(is_near_);
    if constexpr (P == Part::rounded) {
      return {bits_of(hat_pair(distance, bin, first)), bits_of(hat_pair(distance, bin, second))};
    } else {
      const float2 rounded = __half22float2(hat_pair(distance, bin));
      const __half2 remainder = __floats2half2_rn(__saturatef(1 - fabsf(distance)) - rounded.x,
                                                  __saturatef(1 - fabsf(distance - bin)) - rounded.y);
      return {bits_of(__hmul2(remainder, first)), bits_of(__hmul2(remainder, second))};
    }
  }

 private:
  float distance_;
  __half2 is_near_;
};

/// Returns with no products unfinished but this ray's.
template <class T, Part P>
__device__ void add_ray(const Tiles<T> tiles, int upper_row, float bin, Sums<T>& sums) {
  const float distance = lane_distance(tiles.direction, upper_row, bin);
  const RowWeights<P> upper(distance, bin);
  const RowWeights<P> lower(distance + tiles.direction.y, bin);
#pragma unroll
  for (int set = 0; set < T::sets; ++set) {
    const Tile tile = tiles.of_set[set];
    const uint2 above = upper.at(tile.position, bin);
    const uint2 below = lower.at(tile.position, bin);
    uint4 weights{above.x, below.x, above.y, below.y};
    pin(weights);
    begin_products();
    group_multiply_add(sums[set], weights, tile.operand);
    end_products();
    // With one plane, leaving two unfinished takes more registers than there are.
    await_products<T::planes>();
  }
}

template <class T, Part P>
__device__ void multiply(const TensorJob& job, int warp, Ring<T>& ring) {
  const int group = warp / 4;
  const int upper_row = warp % 4 * 2;
  Sums<T> sums = {};
#pragma unroll
  for (auto& set : sums) pin(set);
  // Were there a way round this loop, the compiler would wait for each product before it began the next.
  unsigned step = 0;
  do {
    ring.full[step % stages].await(int(step / stages));
#pragma unroll
    for (int slot = 0; slot < T::rays_per_stage; ++slot) {
      add_ray<T, P>(ring.tiles[step % stages][slot][group], upper_row, float(job.geometry.oversample), sums);
      // Only now have the previous stage's products all ended.
      if (slot == 0 && step > 0 && threadIdx.x % 32 == 0) ring.empty[(step - 1) % stages].arrive();
    }
  } while (int(++step) * T::rays_per_stage < job.rays());
  await_products<0>();
#pragma unroll
  for (int set = 0; set < T::sets; ++set) {
    const int2 corner = T::corner(group * T::sets + set);
    pin(sums[set]);
    store_sums(job, sums[set], {corner.x, corner.y + upper_row});
  }
}

template <class T, Part P>
__global__ __launch_bounds__(128 * (groups + 1), 1) void backproject(const __grid_constant__ TensorJob job) {
  extern __shared__ __align__(1024) uint4 ring_memory[];
  if constexpr (compiled_for(Generation::hopper)) {
    if (T::corner().x >= job.geometry.slices.columns) return;
    auto& ring = *reinterpret_cast<Ring<T>*>(ring_memory);
    if (threadIdx.x < stages) {
      ring.full[threadIdx.x].start(4 * T::rays_per_stage);
      ring.empty[threadIdx.x].start(4 * groups);
    }
    __syncthreads();
    // The shuffle shows the compiler that this is one value for the warp.
    const int warp = __shfl_sync(all_lanes, int(threadIdx.x) / 32, 0);
    if (warp >= 4 * groups) {
      give_up_registers<24>();
      fill_stage<T>(job, warp % stages, ring);
    } else {
      take_registers<240>();
      multiply<T, P>(job, warp, ring);
    }
  } else {
    __trap();
  }
}

template <class T>
void launch_with(const TensorJob& job, Part of_weights, Queue& queue) {
  static_assert(sizeof(Ring<T>) <= shared_bytes_of(Generation::hopper));
  launch(queue, {T::grid(job.geometry.slices.columns), 128 * (groups + 1), sizeof(Ring<T>)},
         of_weights == Part::rounded ? backproject<T, Part::rounded> : backproject<T, Part::remainder>, job);
}

}  // namespace

void backproject_hopper(const TensorJob& job, Part of_weights, Queue& queue) {
  if (job.samples.frames == 1) return launch_with<Tiling<1>>(job, of_weights, queue);
  launch_with<Tiling<2>>(job, of_weights, queue);
}

}  // namespace raymill::cuda
