// What the GPU's sweeps share.
#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/staging.cuh"
#include "project/sweep.hpp"

namespace raymill::project::cuda {

using namespace raymill::cuda;  // NOLINT(google-build-using-namespace): this is the same back end.

/// Slices to a float32 cell of a deep level sweep: a line of the cache.
inline constexpr int deep_lanes = 32;

/// The outer axis comes first, since blocks that start together share their input in the L2 cache.
inline dim3 tiles_of(const Sweep& sweep, const Place& size) {
  return dim3(ceil_div(sweep.to.size[0], size[0]), ceil_div(sweep.to.size[1], size[1]),
              ceil_div(sweep.to.size[2], size[2]));
}

__device__ inline Place tile_of_block(const Place& size) {
  return {int(blockIdx.x) * size[0], int(blockIdx.y) * size[1], int(blockIdx.z) * size[2]};
}

/// Tells the compiler so, which then branches on what follows from it without keeping track of lanes.
__device__ inline int alike_in_warp(unsigned value) { return int(__shfl_sync(all_lanes, value, 0)); }

/// Gathers the lanes' wanted values, in order, at the start of a warp's `list`. Returns how many there are.
template <class T>
__device__ int list_for_warp(bool wanted, const T& value, T* list) {
  const unsigned lanes = __ballot_sync(all_lanes, wanted);
  __syncwarp();
  if (wanted) list[__popc(lanes & ((1U << threadIdx.x) - 1))] = value;
  __syncwarp();
  return __popc(lanes);
}

/// Adds `value(i)` at `place(i)` of the output. All loads come first, so that they overlap.
template <int Count, class Where, class What>
__device__ void add_to_output(const Sweep& sweep, int outer, const Where& place, const What& value) {
  float* corner = &sweep.to(outer, 0, 0);
  const auto at = [&](int2 cell) { return corner + (cell.x * sweep.to.strides[1] + cell.y * sweep.to.strides[2]); };
  float before[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) before[i] = sweep.has_output(place(i).x, place(i).y) ? *at(place(i)) : 0;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (sweep.has_output(place(i).x, place(i).y)) *at(place(i)) = before[i] + value(i);
  }
}

/// Calls `work(outer, middle, inner)` throughout a shape. A block takes a cube, so that it uses whole sectors of
/// memory whichever axis is contiguous.
template <class Work>
__global__ __launch_bounds__(512) void visit_cubes(Place shape, Work work) {
  const auto across_middle = unsigned(ceil_div(shape[1], 8));
  const int outer = int(blockIdx.y * 8 + threadIdx.z);
  const int middle = int(blockIdx.x % across_middle * 8 + threadIdx.y);
  const int inner = int(blockIdx.x / across_middle * 8 + threadIdx.x);
  if (outer < shape[0] && middle < shape[1] && inner < shape[2]) work(outer, middle, inner);
}

template <class Work>
void in_cubes(Queue& queue, const Place& shape, Work work) {
  launch(queue, {dim3(ceil_div(shape[1], 8) * ceil_div(shape[2], 8), ceil_div(shape[0], 8)), dim3(8, 8, 8)},
         visit_cubes<Work>, shape, work);
}

/// A level sweep in float32.
void gather_lines(const Sweep& sweep, Queue& queue);

// Any other, going forward and back.
void gather_planes(const Sweep& sweep, Queue& queue);
void gather_views(const Sweep& sweep, Queue& queue);

// A level sweep on the tensor cores, from float16 cells of 16, 32 or 64 slices. `peaks` are those of the slices.
void pack_halves(const Sweep& sweep, const unsigned* peaks, Queue& queue);
void gather_halves(const Sweep& sweep, const unsigned* peaks, Generation generation, Queue& queue);

}  // namespace raymill::project::cuda
