// Back-projection from shared memory, at two to four times the texture unit's rate and with finer weights.
//
// A thread owns 32 voxels along the rotation axis. Sums in float16 leave it for float32 every eight views.
#include <bit>
#include <cmath>
#include <type_traits>

#include "cone/cuda/lines.cuh"
#include "device/cuda/half_scale.cuh"

namespace raymill::cuda {
namespace {

constexpr int depth = staged_block[0];
constexpr int height = staged_block[1];
constexpr int width = staged_block[2];
constexpr int threads = width * height;
constexpr int blocks_per_processor = 2;  // One works while the other waits: 3 to 7% quicker than one of twice the size.
constexpr int views_per_flush = 8;
constexpr int widest_window = 2 * PatchLine::reach;

/// Threads that copy side by side, enough for 32 columns.
template <class Cell>
constexpr int lanes_to_a_row = 32 * sizeof(Cell) / sizeof(uint4);

/// Where a block's window on a view is kept.
struct Extent {
  unsigned address;  ///< As the kind of line wants it.
  int size;          ///< Rows in the low half and copies of 16 bytes in the high; 0 if the view is not staged.
};

struct Window {
  SharedView view;
  Extent extent;
  int2 origin;  ///< In the store, by copies and rows.
};

/// With every product that the inner loop would otherwise work out again.
struct Job {
  ConeLaunch launch;
  const uint4* cells;
  const unsigned* peak;
  int stored_copies;
  int stored_rows;
  int copies_per_view;
  int stage_mask;   ///< Views in a stage, less one.
  int slot_mask;    ///< The same for both stages.
  int copier_bits;  ///< 2 to this power of threads copy each view.
  unsigned copier_mask;
  int step_copies;  ///< From one of a copier's rows to its next, in the store and in a slot.
  int step_bytes;
  int slot_bytes;
  int row_bytes;
};

/// False if the view is left to the general kernel.
template <class Line>
__device__ bool place_window(const Job& job, int number, int3 corner, const std::byte* slots, Window& window) {
  using Cell = typename Line::Cell;
  constexpr int2 lead = Line::lead;
  constexpr float3 half{0.5F * (width - 1), 0.5F * (height - 1), 0.5F * (depth - 1)};
  constexpr int cell_bytes = sizeof(Cell);
  constexpr int per_copy = int(sizeof(uint4)) / cell_bytes;
  constexpr float beyond = margin + (std::is_same_v<Cell, Patch> ? 0 : 1);  // A patch holds its neighbours.
  const auto view =
      local_view<float>(job.launch, number, corner.z + double(half.z), corner.y + half.y, corner.x + half.x);
  const Shadow shadow(view, half);
  const auto [low, high, nearest] = shadow;
  const int2 first{(view.origin.x + __float2int_rd(low.x - margin)) & -per_copy,
                   view.origin.y + __float2int_rd(low.y - margin)};
  const int2 last{view.origin.x + __float2int_rd(high.x + beyond), view.origin.y + __float2int_rd(high.y + beyond)};
  const bool seen = last.x >= border - 1 && first.x < per_copy * job.stored_copies - border && last.y >= border - 1 &&
                    first.y < job.stored_rows - border;
  const int copies = (last.x - first.x) / per_copy + 1;
  const int rows = last.y - first.y + 1;
  const bool fits = job.launch.left_views == nullptr ||
                    (shadow.within(PatchLine::reach) && copies * int(sizeof(uint4)) <= job.row_bytes &&
                     rows * job.row_bytes <= job.slot_bytes);
  const unsigned slot = shared_address(slots) + (number & job.slot_mask) * job.slot_bytes;
  const int2 zero{view.origin.x - first.x - lead.x, view.origin.y - first.y - lead.y};
  window = {{view.column, view.row, view.w},
            {slot + zero.y * job.row_bytes + zero.x * cell_bytes, seen && fits ? copies << 16 | rows : 0},
            {first.x / per_copy, first.y}};
  return fits || !(seen || shadow.touches_source());
}

/// The block's warps share out a stage's views, with `Lanes` threads to a row.
template <Generation G, int Lanes>
__device__ void stage_views(const Job& job, const Window* windows, int first_view, std::byte* slots) {
  const int view = first_view + int(threadIdx.x >> job.copier_bits);
  if (view < job.launch.views) {
    const int2 origin = windows[view].origin;
    const int size = windows[view].extent.size;
    const unsigned thread = threadIdx.x & job.copier_mask;
    const int first_row = int(thread / Lanes);
    const uint4* from = job.cells + Index{view} * job.copies_per_view;
    asm volatile("" : "+l"(from));  // Or the loop would work it out again.
    std::byte* slot = slots + (view & job.slot_mask) * job.slot_bytes;
    const unsigned end = shared_address(slot) + (size & 0xffff) * job.row_bytes;
#pragma unroll 1
    for (int copy = int(thread % Lanes); copy < size >> 16; copy += Lanes) {
      // Unsigned, so that what lies before the store lands on the zeros at its end too.
      unsigned stored =
          (origin.y + first_row) * job.stored_copies + min(unsigned(origin.x + copy), unsigned(job.stored_copies) - 1);
#pragma unroll 2
      for (std::byte* to = slot + first_row * job.row_bytes + copy * int(sizeof(uint4)); shared_address(to) < end;
           to += job.step_bytes, stored += job.step_copies) {
        stage_copy<G>(reinterpret_cast<uint4*>(to), from + min(stored, unsigned(job.copies_per_view) - 1));
      }
    }
  }
  commit_copies<G>();
}

__device__ float total_of(float sum) { return sum; }
__device__ float total_of(__half2 shares) { return __half2float(__low2half(shares) + __high2half(shares)); }

/// Each half of a warp is 4 x 4 voxels, whose patches then lie in different banks.
__device__ int2 place_in_block() {
  const int thread = int(threadIdx.x);
  return {thread % 4 + thread / 16 % (width / 4) * 4, thread / 4 % 4 + thread / (4 * width) * 4};
}

template <Generation G, class Line, bool Thin>
__device__ void backproject_block(const Job& job, Window* windows, std::byte* slots) {
  const int3 corner{int(blockIdx.x) * width, int(blockIdx.y) * height, job.launch.block_slice(depth)};
  const int views = job.launch.views;
  if (const int view = int(threadIdx.x); view < most_views_per_launch) {
    const bool left = view < views && !place_window<Line>(job, view, corner, slots, windows[view]);
    if (job.launch.left_views != nullptr) job.launch.note_left(corner, width, view, left);
  }
  __syncthreads();

  const float2 place{float(place_in_block().x) - 0.5F * (width - 1), float(place_in_block().y) - 0.5F * (height - 1)};
  const int wanted_from = job.launch.first_slice - corner.z;
  const int wanted_to = wanted_from + int(job.launch.voxels.frames);

  constexpr int lanes = lanes_to_a_row<typename Line::Cell>;
  stage_views<G, lanes>(job, windows, 0, slots);
  unsigned window = shared_address(windows);
  float sums[depth] = {};
  // Copying leaves shared memory idle, so half the warps do it at another view. They all flush together, so that the
  // float16 sums hold the same views however those are cut into launches.
  const int late = __shfl_sync(all_lanes, int(threadIdx.x / (threads / 2)), 0);
  const int copy_at = late & job.stage_mask;
  for (int first = 0; first < views; first += views_per_flush) {
    typename Line::Sum partial[depth] = {};
#pragma unroll 1
    for (int view = first, end = min(first + views_per_flush, views); view < end; ++view, window += sizeof(Window)) {
      // Before the barrier, so that the wait hides this arithmetic's latency.
      const auto extent = load_shared<Extent>(window + offsetof(Window, extent));
      const Line line(load_shared<SharedView>(window), place, extent.address, job.row_bytes);
      if ((view & job.stage_mask) == 0) await_copies<G, 0>();
      if ((view & job.stage_mask) == copy_at) stage_views<G, lanes>(job, windows, (view | job.stage_mask) + 1, slots);
      if (extent.size == 0) continue;
#pragma unroll
      for (int run = 0; run < depth; run += slices_per_run) {
        if (Thin && (run >= wanted_to || run + slices_per_run <= wanted_from)) continue;
        line.add(float(run) - 0.5F * (depth - 1), partial + run);
      }
    }
#pragma unroll
    for (int slice = 0; slice < depth; ++slice) sums[slice] += total_of(partial[slice]);
  }

  float unscale = 1;
  if constexpr (std::is_base_of_v<PatchLine, Line>) {
    unscale = __fdividef(1, Line::gain * scale_under(patch_top, *job.peak));
  }
  const int y = corner.y + place_in_block().y;
  const int x = corner.x + place_in_block().x;
  if (y >= job.launch.voxels.rows || x >= job.launch.voxels.columns) return;
  float* voxel = &job.launch.voxels(-wanted_from, y, x);
#pragma unroll
  for (int slice = 0; slice < depth; ++slice, voxel += job.launch.voxels.frame_stride) {
    if (slice >= wanted_from && slice < wanted_to) job.launch.add(voxel, sums[slice] * unscale);
  }
}

template <Generation G, class Line, bool Thin>
__global__ __launch_bounds__(threads, blocks_per_processor) void backproject(const __grid_constant__ Job job) {
  __shared__ Window windows[most_views_per_launch];
  extern __shared__ uint4 stages[];
  if constexpr (compiled_for(G)) {
    backproject_block<G, Line, Thin>(job, windows, reinterpret_cast<std::byte*>(stages));
  } else {
    __trap();
  }
}

template <Generation G, class Line>
auto kernel_for(bool thin) {
  return thin ? backproject<G, Line, true> : backproject<G, Line, false>;
}

template <Generation G>
auto kernel_for(const Staging& staging, bool thin) {
  using enum Staging::Form;
  if (staging.form == upright) {
    return staging.patches ? kernel_for<G, UprightPatchLine>(thin) : kernel_for<G, UprightFloatLine>(thin);
  }
  if (!staging.patches) return kernel_for<G, LeaningFloatLine>(thin);
  return staging.form == straight ? kernel_for<G, LeaningPatchLine<slices_per_run>>(thin)
                                  : kernel_for<G, LeaningPatchLine<1>>(thin);
}

int stage_bytes(const Staging& staging) { return 2 * staging.views_per_stage * staging.rows * staging.row_bytes; }

Staging::Form form_of(const WindowBounds& bounds, const Footprint& largest) {
  if (bounds.upright) return Staging::Form::upright;
  // A run's ends then stray by under 3e-4 of a pixel, and their weights by less.
  const double pixels_per_slice = std::max(largest.longer() / depth, 1.0);
  return bounds.w_per_slice / std::max<double>(bounds.least_w, least_staged_w) * pixels_per_slice < 2.5e-5
             ? Staging::Form::straight
             : Staging::Form::leaning;
}

/// A way to use a processor's shared memory.
struct Scheme {
  bool patches;
  int blocks;
  double cost;
};

// Relative times on an H100, for voxels of 1.4 and 2 pixels. The last is a guess from the two before it.
constexpr std::array schemes{Scheme{true, blocks_per_processor, 1}, Scheme{false, blocks_per_processor, 1.2},
                             Scheme{true, 1, 1.25}, Scheme{false, 1, 1.5}};
constexpr double general_cost = 2.5;

/// Lays out windows for footprints up to this one, if they fit.
std::optional<Staging> fitted(const Footprint& largest, Generation generation, const Scheme& scheme) {
  if (largest.longer() > widest_window - 5) return std::nullopt;
  const int per_copy = scheme.patches ? 2 : 4;
  const int neighbours = scheme.patches ? 2 : 3;
  auto copies = int(ceil_div(Index(largest.columns + 4 * margin) + neighbours + per_copy - 1, per_copy));
  // Neighbouring rows of a window then start at least 12 of the 32 banks apart.
  while (std::abs(copies % 8 - 4) > 1) ++copies;
  Staging staging{.generation = generation,
                  .patches = scheme.patches,
                  .row_bytes = copies * int(sizeof(uint4)),
                  .rows = int(largest.rows + 4 * margin) + neighbours,
                  .views_per_stage = views_per_flush};
  // A block also has its table of windows, and 1 KB that the driver keeps.
  const int overhead = most_views_per_launch * int(sizeof(Window)) + 1024;
  const int room = shared_bytes_of(generation) / scheme.blocks - overhead;
  while (staging.views_per_stage > 1 && stage_bytes(staging) > room) staging.views_per_stage /= 2;
  return stage_bytes(staging) <= room ? std::optional(staging) : std::nullopt;
}

}  // namespace

std::optional<Staging> staging_for(const Fdk& plan, int capability) {
  if (plan.volume[0] < slices_per_run) return std::nullopt;
  const WindowBounds bounds = window_bounds(plan, staged_block);
  std::optional<Staging> best;
  double least_cost = 0.9 * general_cost;  // A small gain would not repay the second kernel.
  for (const Scheme& scheme : schemes) {
    if (scheme.cost >= least_cost || (scheme.patches && plan.precision == Precision::high)) continue;
    const auto laid_out = [&](const Footprint& largest) { return fitted(largest, generation_of(capability), scheme); };
    const Coverage coverage = coverage_of(plan, staged_block, bounds,
                                          [&](const Footprint& largest) { return laid_out(largest).has_value(); });
    const double cost = std::lerp(general_cost, scheme.cost, coverage.share);
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = laid_out(coverage.largest);
    best->form = form_of(bounds, coverage.largest);
    best->whole = coverage.whole;
  }
  return best;
}

void backproject_staged(const ConeLaunch& job, const Staging& staging, View3<const uint4> cells, const unsigned* peak,
                        Queue& queue) {
  const bool thin = job.voxels.frames < depth;
  const auto kernel = staging.generation == Generation::turing ? kernel_for<Generation::turing>(staging, thin)
                                                               : kernel_for<Generation::ampere>(staging, thin);
  const auto copiers = unsigned(threads / staging.views_per_stage);
  const int rows_at_once = int(copiers) / (staging.patches ? lanes_to_a_row<Patch> : lanes_to_a_row<float>);
  launch(queue, {job.blocks(staged_block), threads, stage_bytes(staging)}, kernel,
         Job{.launch = job,
             .cells = cells.data,
             .peak = peak,
             .stored_copies = int(cells.columns),
             .stored_rows = int(cells.rows),
             .copies_per_view = int(cells.frame_stride),
             .stage_mask = staging.views_per_stage - 1,
             .slot_mask = 2 * staging.views_per_stage - 1,
             .copier_bits = std::countr_zero(copiers),
             .copier_mask = copiers - 1,
             .step_copies = rows_at_once * int(cells.columns),
             .step_bytes = rows_at_once * staging.row_bytes,
             .slot_bytes = staging.rows * staging.row_bytes,
             .row_bytes = staging.row_bytes});
}

}  // namespace raymill::cuda
