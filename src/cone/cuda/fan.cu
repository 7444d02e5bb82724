// Back-projection of a fan beam from shared memory, in float32.
//
// No two voxels share a position, so each costs a division. A cell holds the straight line through two neighbouring
// pixels, which spares the position's fraction: a sample is then ten instructions.
#include "cone/cuda/lines.cuh"

namespace raymill::cuda {
namespace {

constexpr int side = fan_block[2];
constexpr int threads_across = 8;
constexpr int threads = threads_across * threads_across;
constexpr int tiles = side / threads_across;  // A thread has one voxel in each of tiles x tiles.
constexpr float half = 0.5F * (side - 1);
constexpr int reach = 64;
constexpr int views_per_stage = 8;

struct alignas(8) Cell {
  float at_origin;
  float slope;
};

using Slot = Cell[2 * reach];

/// Where a block's window on a view starts.
struct alignas(16) Start {
  int row;  ///< An offset into the store.
  int column;
  float position;
  /// Of the cell at position zero, less `whole_bias_bits` cells; so never 0, which means that the view is not staged.
  unsigned address;
};

struct Window {
  LocalRow<float> column, w;
  Start start;
};

struct Placed {
  int cells;
  bool left;  ///< To the general kernel.
};

__device__ Placed place_window(const ConeLaunch& launch, int number, int3 corner, View3<const float> rows,
                               const Slot& slot, Window& window) {
  const auto view = local_view<float>(launch, number, corner.z, corner.y + half, corner.x + half);
  const Shadow shadow(view, {half, half, 0});
  const int first = __float2int_rd(shadow.low.x - margin);
  const int last = __float2int_rd(shadow.high.x + margin);
  const bool seen = view.origin.x + last >= border - 1 && view.origin.x + first < int(rows.columns) - border;
  const bool fits = launch.left_views == nullptr || shadow.within(reach);
  const unsigned address = shared_address(slot) - unsigned(sizeof(Cell)) * (whole_bias_bits + first);
  window = {view.column,
            view.w,
            {number * int(rows.frame_stride), view.origin.x + first, float(first), seen && fits ? address : 0}};
  return {seen && fits ? last - first + 1 : 0, !fits && (seen || shadow.touches_source())};
}

/// Fills one cell of each of a stage's windows.
__device__ void stage(const Window* windows, View3<const float> rows, int cell, Slot* slots) {
  float2 pixels[views_per_stage];
#pragma unroll
  for (int view = 0; view < views_per_stage; ++view) {
    const Start start = windows[view].start;
    // Unsigned, so that what lies before the row lands on the zeros at its end too.
    const float* left = rows.data + (start.row + min(unsigned(start.column + cell), unsigned(rows.columns) - 2));
    pixels[view] = {__ldg(left), __ldg(left + 1)};
  }
#pragma unroll
  for (int view = 0; view < views_per_stage; ++view) {
    const float slope = pixels[view].y - pixels[view].x;
    slots[view][cell] = {fmaf(-slope, windows[view].start.position + float(cell), pixels[view].x), slope};
  }
}

__device__ void add_view(const Window& window, float2 place, float (&sums)[tiles][tiles]) {
  const unsigned address = window.start.address;
  if (address == 0) return;
  const LocalRow<float> column = window.column;
  const LocalRow<float> w = window.w;
#pragma unroll
  for (int x = 0; x < tiles; ++x) {
    const auto at = [&](const LocalRow<float>& row, int y) {
      return fmaf(float(y * threads_across), row.per_y,
                  fmaf(float(x * threads_across), row.per_x, row.at(place.y, place.x)));
    };
#pragma unroll
    for (int y = 0; y < tiles; ++y) {
      const float nearness = __fdividef(1, at(w, y));
      const float position = at(column, y) * nearness;
      const auto cell = load_shared<Cell>(address + unsigned(sizeof(Cell)) * bits_of_floor(position));
      sums[y][x] = fmaf(fmaf(cell.slope, position, cell.at_origin), nearness * nearness, sums[y][x]);
    }
  }
}

/// `rows` has the one row of each view.
__global__ __launch_bounds__(threads, 14) void backproject(ConeLaunch launch, View3<const float> rows) {
  __shared__ Window windows[most_views_per_launch];
  __shared__ Slot slots[views_per_stage];
  const int thread = int(threadIdx.x);
  const int3 corner{int(blockIdx.x) * side, int(blockIdx.y) * side, launch.block_slice(1)};
  bool wide = false;
#pragma unroll 1
  for (int view = thread; view < most_views_per_launch; view += threads) {
    Placed placed{};
    windows[view].start = {};
    if (view < launch.views) {
      placed = place_window(launch, view, corner, rows, slots[view % views_per_stage], windows[view]);
    }
    if (launch.left_views != nullptr) launch.note_left(corner, side, view, placed.left);
    wide |= placed.cells > threads;
  }
  const int widest = __syncthreads_or(wide) ? 2 * reach : threads;

  const int x = thread % threads_across;
  const int y = thread / threads_across;
  float sums[tiles][tiles] = {};
  for (const Window* first = windows; first < windows + launch.views; first += views_per_stage) {
#pragma unroll 1
    for (int cell = thread; cell < widest; cell += threads) stage(first, rows, cell, slots);
    __syncthreads();
#pragma unroll 2
    for (int view = 0; view < views_per_stage; ++view) add_view(first[view], {float(x) - half, float(y) - half}, sums);
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < tiles * tiles; ++i) {
    launch.add(corner.z, corner.y + y + i / tiles * threads_across, corner.x + x + i % tiles * threads_across,
               sums[i / tiles][i % tiles]);
  }
}

}  // namespace

std::optional<Coverage> fan_coverage(const Fdk& plan) {
  if (plan.volume[0] >= slices_per_run || !is_fan(plan)) return std::nullopt;
  const Coverage coverage = coverage_of(plan, fan_block, window_bounds(plan, fan_block),
                                        [](const Footprint& largest) { return largest.columns <= 2 * reach - 5; });
  return coverage.share >= 0.5 ? std::optional(coverage) : std::nullopt;
}

void backproject_fan(const ConeLaunch& job, View3<const float> filtered, Queue& queue) {
  View3<const float> rows = filtered;
  rows.data = filtered.row(0, -job.first_row);
  launch(queue, {job.blocks(fan_block), threads}, backproject, job, rows);
}

}  // namespace raymill::cuda
