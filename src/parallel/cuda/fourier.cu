// The Fourier method on a GPU. Every FFT runs along contiguous rows, and the kernels between them turn the data.
#include <bit>

#include "filter/cuda_rows.cuh"
#include "parallel/cuda/gather.cuh"
#include "parallel/cuda/methods.hpp"
#include "parallel/fourier_plan.hpp"
#include "parallel/pair_formulas.hpp"

namespace raymill::cuda {
namespace {

constexpr int turn_threads = 256;
constexpr int turn_values = 1024;  // What a block turns at once: 32 x 32 with a full slab.

struct ToPolar {
  PairedRows spectra;
  const float* response;
  const ViewFactor* factors;  ///< From the first of these views on, as is `polar`.
  float2* polar;
  int views;
  int lane_bits;
};

__device__ float2 weighted(float2 value, float gain, const ViewFactor& factor, int k) {
  float sin = 0;
  float cos = 0;
  __sincosf(3.14159265F * half_turns_at(factor, k), &sin, &cos);
  gain *= factor.weight;
  return {gain * (value.x * cos - value.y * sin), gain * (value.x * sin + value.y * cos)};
}

/// Parts each pair of views, filters them, and puts the slices side by side.
__global__ __launch_bounds__(turn_threads) void to_polar(ToPolar job) {
  __shared__ float4 turned[turn_values + 32];
  const int lanes = 1 << job.lane_bits;
  const int run_bits = 10 - job.lane_bits;
  const int pitch = (1 << run_bits) + 1;
  const int samples = job.spectra.length / 2;
  const int pair = int(blockIdx.y);
  const int first_k = int(blockIdx.x) << run_bits;
#pragma unroll
  for (int pass = 0; pass < turn_values / turn_threads; ++pass) {
    const int i = pass * turn_threads + int(threadIdx.x);
    const int slice = i >> run_bits;
    const int k = first_k + i - (slice << run_bits);
    float4 both{};
    if (slice < job.spectra.rows && k < samples) {
      const float2 up = __ldg(job.spectra.row(pair, slice) + k);
      const float2 down = __ldg(job.spectra.row(pair, slice) + (k == 0 ? 0 : job.spectra.length - k));
      both = parted(up, down);
    }
    turned[slice * pitch + k - first_k] = both;
  }
  __syncthreads();

  const bool has_odd = 2 * pair + 1 < job.views;
  const ViewFactor even = job.factors[2 * pair];
  const ViewFactor odd = job.factors[2 * pair + (has_odd ? 1 : 0)];
#pragma unroll
  for (int pass = 0; pass < turn_values / turn_threads; ++pass) {
    const int i = pass * turn_threads + int(threadIdx.x);
    const int slice = i & (lanes - 1);
    const int k = first_k + (i >> job.lane_bits);
    if (k >= samples) break;
    const float4 both = turned[slice * pitch + k - first_k];
    const float gain = 0.5F * __ldg(job.response + k);
    float2* to = job.polar + (Index(2 * pair) * samples + k) * lanes + slice;
    to[0] = weighted({both.x, both.y}, gain, even, k);
    if (has_odd) to[Index(samples) * lanes] = weighted({both.z, both.w}, gain, odd, k);
  }
}

/// From (slice, x frequency, y) to (slice, pair of rows, x frequency), keeping only the rows of the slice. Both rows
/// are real, so one complex line carries them, and the negative frequencies follow from the positive.
__global__ __launch_bounds__(turn_threads) void to_lines(View3<const float2> cells, View3<float2> lines, int size) {
  __shared__ float2 turned[32][65];
  const int grid = int(lines.columns);
  const int slice = int(blockIdx.z);
  const int first_k = int(blockIdx.x) * 32;
  const int first_y = int(blockIdx.y) * 64;
#pragma unroll
  for (int pass = 0; pass < 32 * 64 / turn_threads; ++pass) {
    const int i = pass * turn_threads + int(threadIdx.x);
    const int k = first_k + i / 64;
    const int y = first_y + i % 64;
    turned[i / 64][i % 64] = 2 * k <= grid && y < size ? __ldg(&cells(slice, k, cell_of(y, size, grid))) : float2{};
  }
  __syncthreads();

  const int k = first_k + int(threadIdx.x) % 32;
  if (2 * k > grid) return;
  for (int pair = int(threadIdx.x) / 32; pair < 32 && first_y + 2 * pair < size; pair += turn_threads / 32) {
    const float2* both = turned[k - first_k] + 2 * pair;
    join(both[0], both[1], k, grid, lines.row(slice, first_y / 2 + pair));
  }
}

void crop_lines(View3<const float2> lines, const float* unspread, View3<float> slices, Queue& queue) {
  const int size = int(slices.columns);
  transform(
      queue, {slices.frames, lines.rows, size},
      [=] __device__(int slice, int pair, int x) -> float2 {
        const float2 value = lines(slice, pair, cell_of(x, size, int(lines.columns)));
        return {value.x * unspread[x] * unspread[2 * pair],
                value.y * unspread[x] * unspread[min(2 * pair + 1, size - 1)]};
      },
      [=] __device__(int slice, int pair, int x, float2 value) {
        slices(slice, 2 * pair, x) = value.x;
        if (2 * pair + 1 < size) slices(slice, 2 * pair + 1, x) = value.y;
      });
}

class Fourier final : public Backprojector {
 public:
  Fourier(const ParallelPlan& plan, FourierPlan tables, int lanes, Layout& layout)
      : gridding_(tables.gridding),
        views_per_add_(views_per_step(lanes, plan.row.padded, plan.views())),
        cells_per_slice_(Index{half_grid(gridding_)} * gridding_.grid),
        slices_per_step_(Index(std::bit_floor(
            std::uint64_t(std::clamp<Index>(best_step_bytes / (cells_per_slice_ * Index{sizeof(float2)}), 1, lanes))))),
        rows_(plan.row, views_per_add_ / 2 * lanes, layout),
        response_(layout.table(plan.response)),
        rays_(layout.table(std::move(tables.rays))),
        first_in_bucket_(layout.table(std::move(tables.first_in_bucket))),
        factors_(layout.table(std::move(tables.factors))),
        unspread_(layout.table(std::move(tables.unspread))),
        polar_(layout.scratch<float2>(plan.views() * gridding_.samples * lanes)),
        cells_(layout.scratch<float2>(cells_per_slice_ * lanes)),
        lines_(layout.scratch<float2>(slices_per_step_ * ceil_div(plan.size, 2) * gridding_.grid)) {
    layout.allow_for(slices_per_step_ * cells_per_slice_ * Index{sizeof(float2)});
  }

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const int lanes = lanes_for(line_integrals.rows);
    const ToPolar job{.spectra = rows_.forward(line_integrals, views_per_add_ / 2 * lanes, workspace),
                      .response = workspace[response_],
                      .factors = workspace[factors_] + first_view,
                      .polar = workspace[polar_] + first_view * gridding_.samples * lanes,
                      .views = int(line_integrals.frames),
                      .lane_bits = std::countr_zero(unsigned(lanes))};
    const dim3 blocks(ceil_div(gridding_.samples, turn_values / lanes), ceil_div(job.views, 2));
    launch(workspace.queue(), {blocks, turn_threads}, to_polar, job);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const View3<float2> cells{workspace[cells_], slices.frames, half_grid(gridding_), gridding_.grid};
    gather({gridding_, workspace[rays_], workspace[first_in_bucket_], workspace[polar_], cells},
           lanes_for(slices.frames), workspace.queue());
    for (const Range& step : runs_of({0, slices.frames}, slices_per_step_)) {
      invert(frames_of(cells, step), frames_of(slices, step), workspace);
    }
  }

 private:
  void invert(View3<float2> cells, View3<float> slices, Workspace& workspace) const {
    CudaQueue& queue = gpu_queue(workspace.queue());
    const int size = int(slices.columns);
    const View3<float2> lines{workspace[lines_], slices.frames, ceil_div(size, 2), gridding_.grid};
    queue.fft(cells.data, gridding_.grid, cells.frames * cells.rows, Direction::inverse);
    const dim3 blocks(ceil_div(gridding_.grid / 2 + 1, 32), ceil_div(size, 64), slices.frames);
    launch(queue, {blocks, turn_threads}, to_lines, View3<const float2>(cells), lines, size);
    queue.fft(lines.data, gridding_.grid, lines.frames * lines.rows, Direction::inverse);
    crop_lines(lines, workspace[unspread_], slices, queue);
  }

  Gridding gridding_;
  Index views_per_add_;
  Index cells_per_slice_;
  Index slices_per_step_;
  RowTransform rows_;
  Slot<const float> response_;
  Slot<const Ray> rays_;
  Slot<const int> first_in_bucket_;
  Slot<const ViewFactor> factors_;
  Slot<const float> unspread_;
  Slot<float2> polar_;
  Slot<float2> cells_;
  Slot<float2> lines_;
};

}  // namespace

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, Layout& layout) {
  return std::make_unique<Fourier>(plan, FourierPlan(plan), lanes_for(depth), layout);
}

}  // namespace raymill::cuda
