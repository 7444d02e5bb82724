// Back-projection from shared memory, at four times the texture unit's rate and with finer weights.
//
// A thread owns 32 voxels along the rotation axis. One 8-byte load brings a whole bilinear cell, and two packed
// multiply-adds use it. Sums leave float16 for float32 every eight views.
//
// Positions are floats from 128 to 256: the third byte is then the whole part, which a dot product turns into an
// address, and the top 11 bits below it, read as a float16, are the fraction times 2^-13.
#include <bit>
#include <cmath>

#include "cone/cuda/launches.cuh"
#include "device/cuda/half_scale.cuh"

namespace raymill::cuda {
namespace {

constexpr int depth = 32;
constexpr int width = 16;
constexpr int height = 16;
constexpr int threads = width * height;
constexpr int blocks_per_processor = 2;  // One works while the other waits: 3 to 7% quicker than one of twice the size.
constexpr int views_per_flush = 8;
constexpr int slices_per_run = 8;  // What a thin slab's block can leave out.
constexpr int widest_window = 128;
constexpr float margin = 0.01F;  // For the rounding of positions.

constexpr float position_bias = 128 + 0x1p-12F;  // With half the fraction's last bit, so that cutting it off rounds.

/// A view's matrix with positions counted from the corner of the block's window, and where that is in the store.
struct Window {
  LocalRow<float> column, row, w;
  int2 origin;   ///< In pairs of patches, and rows.
  short pairs;   ///< In a row.
  short count;   ///< In all; none if the block casts no shadow on the detector.
  int per_pair;  ///< 2^20 / `pairs`, rounded up.
};

/// With every product that the inner loop would otherwise work out again.
struct Job {
  ConeLaunch launch;
  const uint4* patches;
  const unsigned* peak;
  int stored_pairs;
  int stored_rows;
  int stage_mask;   ///< Views in a stage, less one.
  int slot_mask;    ///< The same for both stages.
  int copier_bits;  ///< 2 to this power of threads copy each view.
  int slot_bytes;
  int row_bytes;
};

__device__ LocalRow<float> minus(const LocalRow<float>& row, int times, const LocalRow<float>& w) {
  const auto factor = float(-times);
  return {fmaf(factor, w.per_slice, row.per_slice), fmaf(factor, w.per_y, row.per_y), fmaf(factor, w.per_x, row.per_x),
          fmaf(factor, w.middle, row.middle)};
}

__device__ Window window_of(const Job& job, int number, int3 corner) {
  constexpr float3 half{0.5F * (width - 1), 0.5F * (height - 1), 0.5F * (depth - 1)};
  const auto view =
      local_view<float>(job.launch, number, corner.z + double(half.z), corner.y + half.y, corner.x + half.x);
  float2 low{INFINITY, INFINITY};
  float2 high{-INFINITY, -INFINITY};
#pragma unroll 1
  for (int i = 0; i < 8; ++i) {
    const auto at = [&](const LocalRow<float>& row) {
      return row.at(i & 1 ? half.y : -half.y, i & 2 ? half.x : -half.x) + (i & 4 ? half.z : -half.z) * row.per_slice;
    };
    const float2 position{__fdividef(at(view.column), at(view.w)), __fdividef(at(view.row), at(view.w))};
    low = {fminf(low.x, position.x), fminf(low.y, position.y)};
    high = {fmaxf(high.x, position.x), fmaxf(high.y, position.y)};
  }
  // Copies are of two patches, so the window starts at an even one.
  const int2 first{(view.origin.x + __float2int_rd(low.x - margin)) & ~1,
                   view.origin.y + __float2int_rd(low.y - margin)};
  const int2 last{view.origin.x + __float2int_rd(high.x + margin), view.origin.y + __float2int_rd(high.y + margin)};
  const bool seen = last.x >= border - 1 && first.x < 2 * job.stored_pairs - border && last.y >= border - 1 &&
                    first.y < job.stored_rows - border;
  const int pairs = (last.x - first.x) / 2 + 1;
  return {minus(view.column, first.x - view.origin.x, view.w),
          minus(view.row, first.y - view.origin.y, view.w),
          view.w,
          {first.x >> 1, first.y},
          short(pairs),
          short(seen ? pairs * (last.y - first.y + 1) : 0),
          (1 << 20) / pairs + 1};
}

/// The block's warps share out a stage's views.
template <Generation G>
__device__ void stage_views(const Job& job, const Window* windows, int first_view, std::byte* slots) {
  const int view = first_view + (int(threadIdx.x) >> job.copier_bits);
  if (view < job.launch.views) {
    const Window& window = windows[view];
    const uint4* from = job.patches + Index{view} * (job.stored_rows * job.stored_pairs);
    std::byte* to = slots + (view & job.slot_mask) * job.slot_bytes;
    const int2 origin = window.origin;
    const int pairs = window.pairs;
    const int per_pair = window.per_pair;
    const int count = window.count;
    const int copiers = 1 << job.copier_bits;
#pragma unroll 1
    for (int i = int(threadIdx.x) & (copiers - 1); i < count; i += copiers) {
      const int row = (i * per_pair) >> 20;
      const int pair = i - row * pairs;
      // Unsigned, so that what lies before the store lands on the zeros at its end too.
      const unsigned stored = min(unsigned(origin.y + row), unsigned(job.stored_rows) - 1) * job.stored_pairs +
                              min(unsigned(origin.x + pair), unsigned(job.stored_pairs) - 1);
      stage_copy<G>(reinterpret_cast<uint4*>(to + row * job.row_bytes) + pair, from + stored);
    }
  }
  commit_copies<G>();
}

/// `base` + `stride` times the position's whole part.
__device__ unsigned stepped(unsigned base, unsigned stride, float position) {
  return __dp2a_hi(stride, __float_as_uint(position), base);
}

__device__ __half2 fractions_of(float low, float high) {
  const unsigned both = __byte_perm(__float_as_uint(low), __float_as_uint(high), 0x5410) >> 5U & 0x07ff07ffU;
  return reinterpret_cast<const __half2&>(both);
}

/// Both columns of the patch at a shared address, interpolated between its rows.
__device__ __half2 between_rows(unsigned address, __half2 fraction) {
  uint2 patch;
  asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];" : "=r"(patch.x), "=r"(patch.y) : "r"(address));
  return __hfma2(reinterpret_cast<const __half2&>(patch.y), fraction, reinterpret_cast<const __half2&>(patch.x));
}

/// One thread's line of voxels under one view. `add` takes two slices, given as offsets from the block's middle.
template <bool Upright>
class Line;

template <>
class Line<true> {
 public:
  __device__ Line(const Window& window, float2 place, unsigned address, unsigned row_bytes) : row_bytes_(row_bytes) {
    const float nearness = __fdividef(1, window.w.at(place.y, place.x));
    const float column = window.column.at(place.y, place.x) * nearness;
    const float whole = __fadd_rd(column, 0x1p23F);
    const float weight = nearness * nearness;
    const float right = weight * (column - (whole - 0x1p23F));
    weights_ = __floats2half2_rn(weight - right, right);
    address_ = address + (__float_as_uint(whole) - 0x4b000000U) * unsigned(sizeof(Patch));
    row_ = fmaf(window.row.at(place.y, place.x), nearness, position_bias);
    row_per_slice_ = window.row.per_slice * nearness;
  }

  __device__ void add(float slice, __half2* sums) const {
    const float first = fmaf(slice, row_per_slice_, row_);
    const float second = fmaf(slice + 1, row_per_slice_, row_);
    const __half2 fractions = fractions_of(first, second);
    sums[0] = __hfma2(between_rows(stepped(address_, row_bytes_, first), __low2half2(fractions)), weights_, sums[0]);
    sums[1] = __hfma2(between_rows(stepped(address_, row_bytes_, second), __high2half2(fractions)), weights_, sums[1]);
  }

 private:
  unsigned address_;
  unsigned row_bytes_;
  __half2 weights_;
  float row_;
  float row_per_slice_;
};

/// Exact for any matrix: a position is its value in the middle slice plus a constant times slice / w.
template <>
class Line<false> {
 public:
  __device__ Line(const Window& window, float2 place, unsigned address, unsigned row_bytes)
      : address_(address), row_bytes_(row_bytes), w_(window.w.at(place.y, place.x)), w_per_slice_(window.w.per_slice) {
    const float nearness = __fdividef(1, w_);
    const float2 middle{window.column.at(place.y, place.x) * nearness, window.row.at(place.y, place.x) * nearness};
    middle_ = {middle.x + position_bias, middle.y + position_bias};
    drift_ = {fmaf(-middle.x, w_per_slice_, window.column.per_slice),
              fmaf(-middle.y, w_per_slice_, window.row.per_slice)};
  }

  __device__ void add(float slice, __half2* sums) const {
    const float2 nearness{__fdividef(1, fmaf(slice, w_per_slice_, w_)),
                          __fdividef(1, fmaf(slice + 1, w_per_slice_, w_))};
    const __half2 weights = __floats2half2_rn(nearness.x * nearness.x, nearness.y * nearness.y);
    sums[0] = __hfma2(sample(slice * nearness.x), __low2half2(weights), sums[0]);
    sums[1] = __hfma2(sample((slice + 1) * nearness.y), __high2half2(weights), sums[1]);
  }

 private:
  /// Each column's share of the bilinear sample.
  [[nodiscard]] __device__ __half2 sample(float travel) const {
    const float column = fmaf(travel, drift_.x, middle_.x);
    const float row = fmaf(travel, drift_.y, middle_.y);
    const __half2 fractions = fractions_of(column, row);
    const __half2 shares =
        __hfma2(__low2half2(fractions), __floats2half2_rn(-slope_gain, slope_gain), __floats2half2_rn(1, 0));
    return between_rows(stepped(stepped(address_, sizeof(Patch), column), row_bytes_, row), __high2half2(fractions)) *
           shares;
  }

  unsigned address_;
  unsigned row_bytes_;
  float w_;
  float w_per_slice_;
  float2 middle_;
  float2 drift_;
};

/// Each half of a warp is 4 x 4 voxels, whose patches then lie in different banks.
__device__ int2 place_in_block() {
  const int thread = int(threadIdx.x);
  return {thread % 4 + thread / 16 % (width / 4) * 4, thread / 4 % 4 + thread / (4 * width) * 4};
}

template <Generation G, bool Upright, bool Thin>
__device__ void backproject_block(const Job& job, Window* windows, std::byte* slots) {
  const int3 corner{int(blockIdx.x) * width, int(blockIdx.y) * height, job.launch.block_slice(depth)};
  const int views = job.launch.views;
  if (int(threadIdx.x) < views) windows[threadIdx.x] = window_of(job, int(threadIdx.x), corner);
  __syncthreads();

  const float2 place{float(place_in_block().x) - 0.5F * (width - 1), float(place_in_block().y) - 0.5F * (height - 1)};
  const int wanted_from = job.launch.first_slice - corner.z;
  const int wanted_to = wanted_from + int(job.launch.voxels.frames);

  stage_views<G>(job, windows, 0, slots);
  float sums[depth] = {};
  for (int first = 0; first < views; first += views_per_flush) {
    __half2 partial[depth] = {};
#pragma unroll 1
    for (int view = first; view < min(first + views_per_flush, views); ++view) {
      // Before the barrier, so that the wait hides this arithmetic's latency.
      const Line<Upright> line(windows[view], place, shared_address(slots) + (view & job.slot_mask) * job.slot_bytes,
                               job.row_bytes);
      const bool seen = windows[view].count > 0;
      if ((view & job.stage_mask) == 0) {
        await_copies<G, 0>();
        stage_views<G>(job, windows, view + job.stage_mask + 1, slots);
      }
      if (!seen) continue;
#pragma unroll
      for (int run = 0; run < depth; run += slices_per_run) {
        if (Thin && (run >= wanted_to || run + slices_per_run <= wanted_from)) continue;
#pragma unroll
        for (int slice = run; slice < run + slices_per_run; slice += 2)
          line.add(float(slice) - 0.5F * (depth - 1), partial + slice);
      }
    }
#pragma unroll
    for (int slice = 0; slice < depth; ++slice)
      sums[slice] += __half2float(__low2half(partial[slice]) + __high2half(partial[slice]));
  }

  const float unscale = __fdividef(1, scale_under(patch_top, *job.peak));
#pragma unroll
  for (int slice = 0; slice < depth; ++slice) {
    job.launch.add(corner.z + slice, corner.y + place_in_block().y, corner.x + place_in_block().x,
                   sums[slice] * unscale);
  }
}

template <Generation G, bool Upright, bool Thin>
__global__ __launch_bounds__(threads, blocks_per_processor) void backproject(const __grid_constant__ Job job) {
  __shared__ Window windows[most_views_per_launch];
  extern __shared__ uint4 stages[];
  if constexpr (compiled_for(G)) {
    backproject_block<G, Upright, Thin>(job, windows, reinterpret_cast<std::byte*>(stages));
  } else {
    __trap();
  }
}

template <Generation G>
auto kernel_for(bool upright, bool thin) {
  if (upright) return thin ? backproject<G, true, true> : backproject<G, true, false>;
  return thin ? backproject<G, false, true> : backproject<G, false, false>;
}

int stage_bytes(const Staging& staging) {
  return 2 * staging.views_per_stage * staging.rows * staging.pitch * int(sizeof(Patch));
}

}  // namespace

std::optional<Staging> staging_for(const Fdk& plan, int capability) {
  const WindowBounds bounds = window_bounds(plan, {depth, height, width});
  // Near the source, weights would leave float16's range.
  if (plan.precision == Precision::high || plan.volume[0] < slices_per_run || bounds.least_w < 0.2 ||
      std::max(bounds.columns, bounds.rows) > widest_window - 5) {
    return std::nullopt;
  }
  Staging staging{generation_of(capability), bounds.upright, int(round_up(Index(bounds.columns + 4 * margin) + 3, 2)),
                  int(bounds.rows + 4 * margin) + 2, views_per_flush};
  // Neighbouring rows of a window then start at least six of the 16 banks apart.
  while (std::abs(staging.pitch % 16 - 8) > 2) staging.pitch += 2;
  // A block also has its table of windows, and 1 KB that the driver keeps. A large window gets a processor to itself.
  const int overhead = most_views_per_launch * int(sizeof(Window)) + 1024;
  const int room = shared_bytes_of(staging.generation) / blocks_per_processor - overhead;
  while (staging.views_per_stage > 1 && stage_bytes(staging) > room) staging.views_per_stage /= 2;
  return stage_bytes(staging) + overhead <= shared_bytes_of(staging.generation) ? std::optional(staging) : std::nullopt;
}

void backproject_staged(const ConeLaunch& job, const Staging& staging, View3<const Patch> patches, const unsigned* peak,
                        Queue& queue) {
  const bool thin = job.voxels.frames < depth;
  const auto kernel = staging.generation == Generation::turing ? kernel_for<Generation::turing>(staging.upright, thin)
                                                               : kernel_for<Generation::ampere>(staging.upright, thin);
  const int row_bytes = staging.pitch * int(sizeof(Patch));
  launch(queue, {job.blocks({depth, height, width}), threads, stage_bytes(staging)}, kernel,
         Job{.launch = job,
             .patches = reinterpret_cast<const uint4*>(patches.data),
             .peak = peak,
             .stored_pairs = int(patches.columns / 2),
             .stored_rows = int(patches.rows),
             .stage_mask = staging.views_per_stage - 1,
             .slot_mask = 2 * staging.views_per_stage - 1,
             .copier_bits = std::countr_zero(unsigned(threads / staging.views_per_stage)),
             .slot_bytes = staging.rows * row_bytes,
             .row_bytes = row_bytes});
}

}  // namespace raymill::cuda
