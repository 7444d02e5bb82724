// Models applied to stored blocks. Each sum has one order, whatever else is in its batch.
#include "device/cuda/warp.cuh"
#include "hog/cuda/kernels.hpp"

namespace raymill::cuda {
namespace {

constexpr int warp = 32;
constexpr int warps = 4;
constexpr int vectors_per_warp = 4;

/// A warp takes a few support vectors and `Rows` descriptors, so that each load serves several sums.
template <SvmKernel Kernel, int Rows>
__global__ __launch_bounds__(warps* warp) void sum_terms(const float4* vectors, int vector_count,
                                                         const float4* descriptors, int count, Index length,
                                                         float* terms) {
  const int first_vector = int(blockIdx.x * warps + threadIdx.y) * vectors_per_warp;
  const int first_row = int(blockIdx.y) * Rows;
  float sums[Rows][vectors_per_warp] = {};
  for (Index at = threadIdx.x; at < length; at += warp) {
    float4 own[vectors_per_warp];
#pragma unroll
    for (int i = 0; i < vectors_per_warp; ++i) own[i] = vectors[min(first_vector + i, vector_count - 1) * length + at];
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const float4 other = descriptors[min(first_row + row, count - 1) * length + at];
#pragma unroll
      for (int i = 0; i < vectors_per_warp; ++i) {
        float& sum = sums[row][i];
        sum = hog::add_term<Kernel>(hog::add_term<Kernel>(sum, own[i].x, other.x), own[i].y, other.y);
        sum = hog::add_term<Kernel>(hog::add_term<Kernel>(sum, own[i].z, other.z), own[i].w, other.w);
      }
    }
  }
#pragma unroll
  for (int row = 0; row < Rows; ++row) {
#pragma unroll
    for (int i = 0; i < vectors_per_warp; ++i) {
      const float sum = warp_total(sums[row][i]);
      if (threadIdx.x == 0 && first_row + row < count && first_vector + i < vector_count) {
        terms[Index{first_row + row} * vector_count + first_vector + i] = sum;
      }
    }
  }
}

/// A warp for each function of each descriptor.
__global__ void sum_members(hog::KernelFunction kernel, HogTables tables, const float* terms, Index vector_count,
                            double* sums) {
  double sum = 0;
  for (Index k = tables.first_member[blockIdx.x] + threadIdx.x; k < tables.first_member[blockIdx.x + 1]; k += warp) {
    sum += tables.members[k].alpha * kernel(terms[blockIdx.y * vector_count + tables.members[k].vector]);
  }
  sum = warp_total(sum);
  if (threadIdx.x == 0) sums[Index{blockIdx.y} * gridDim.x + blockIdx.x] = sum;
}

constexpr int run = hog::weight_run;
constexpr int window_warps = run;

struct WindowShape {
  int columns;
  int rows;
  int values;
};

/// A thread takes a run of windows one below another, which share their loads. The warps share out a block's values.
__global__ __launch_bounds__(window_warps* warp) void scan_windows(WindowShape window, const float* weights,
                                                                   WindowLaunch launch) {
  const PlacedPatch& placed = launch.placed[blockIdx.y];
  const int columns = placed.patch.x.blocks - window.columns + 1;
  const int last_row = placed.patch.y.blocks - 1;
  const int rows = last_row - window.rows + 2;
  if (int(blockIdx.x) * warp >= columns * ceil_div(rows, run)) return;
  const int item = int(blockIdx.x * warp + threadIdx.x);
  const int left = item % columns;
  const int top = item / columns * run;
  const int pitch = int(placed.order.y);
  const int weight_rows = int(round_up(window.rows, run));

  float sums[run] = {};
  for (int first = 0; first < weight_rows; first += run) {
    int offsets[2 * run - 1];
#pragma unroll
    for (int row = 0; row < 2 * run - 1; ++row) offsets[row] = min(top + first + row, last_row) * pitch;
    for (int line = int(threadIdx.y); line < window.values * window.columns; line += window_warps) {
      const int v = line / window.columns;
      const int column = line - v * window.columns;
      const float* blocks = launch.blocks + placed.offset + v * placed.order.v + left + column;
      const auto* own = static_cast<const float*>(
          __builtin_assume_aligned(weights + (Index{column} * window.values + v) * weight_rows + first, 16));
      float values[2 * run - 1];
#pragma unroll
      for (int row = 0; row < 2 * run - 1; ++row) values[row] = __ldg(blocks + offsets[row]);
#pragma unroll
      for (int row = 0; row < run; ++row) {
#pragma unroll
        for (int i = 0; i < run; ++i) sums[i] = fmaf(values[i + row], own[row], sums[i]);
      }
    }
  }

  __shared__ float parts[window_warps][run][warp];
#pragma unroll
  for (int i = 0; i < run; ++i) parts[threadIdx.y][i][threadIdx.x] = sums[i];
  __syncthreads();
  float sum = 0;
  for (const auto& part : parts) sum += part[threadIdx.y][threadIdx.x];
  const int row = top + int(threadIdx.y);
  if (row < rows && launch.threshold.passes(sum)) {
    launch.hits[atomicAdd(launch.count, 1)] = {launch.first_number + int(blockIdx.y), left, row, sum};
  }
}

}  // namespace

void apply_kernel_model(Queue& queue, const hog::Plan& plan, const HogTables& tables, const float* descriptors,
                        Index count, float* terms, double* sums) {
  constexpr int batched_rows = 8;
  const Index vectors = plan.vector_count();
  const bool alone = count == 1;
  const dim3 blocks(ceil_div(vectors, warps * vectors_per_warp), ceil_div(count, batched_rows));
  hog::with_terms_of(plan.kernel.kind, [&]<class Kind>(Kind /*kind*/) {
    if (vectors == 0) return;
    launch(queue, {blocks, dim3(warp, warps)}, alone ? sum_terms<Kind::value, 1> : sum_terms<Kind::value, batched_rows>,
           reinterpret_cast<const float4*>(tables.vectors), int(vectors), reinterpret_cast<const float4*>(descriptors),
           int(count), plan.padded_length() / 4, terms);
  });
  launch(queue, {dim3(plan.functions(), count), dim3(warp)}, sum_members, plan.kernel, tables, terms, vectors, sums);
}

void find_windows(Queue& queue, const hog::Plan& plan, const HogTables& tables, std::span<const hog::Patch> patches,
                  const WindowLaunch& windows) {
  Index items = 0;
  for (const hog::Patch& patch : patches) {
    items = std::max(items, (patch.x.blocks - plan.columns + 1) * ceil_div(patch.y.blocks - plan.rows + 1, run));
  }
  launch(queue, {dim3(ceil_div(items, warp), patches.size()), dim3(warp, window_warps)}, scan_windows,
         WindowShape{plan.columns, plan.rows, plan.shape.values()}, tables.search_weights, windows);
}

}  // namespace raymill::cuda
