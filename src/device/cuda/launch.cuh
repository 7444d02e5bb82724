#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include "core/box.hpp"
#include "device/cuda/queue.hpp"

namespace raymill::cuda {

inline constexpr unsigned all_lanes = 0xffffffffU;

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  int shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(Queue& queue, const LaunchShape& shape, void (*kernel)(Parameters...), const Arguments&... arguments) {
  const CudaQueue& gpu = gpu_queue(queue);
  constexpr int shared_without_asking = 32 << 10;
  if (shape.shared_bytes > shared_without_asking) gpu.allow_all_shared_memory(reinterpret_cast<const void*>(kernel));
  const cudaLaunchConfig_t config{shape.blocks, shape.threads, std::size_t(shape.shared_bytes), gpu.stream()};
  gpu.check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

namespace detail {

inline constexpr int transform_threads = 256;
inline constexpr int loads_in_flight = 4;

template <class Load, class Store>
__global__ __launch_bounds__(transform_threads) void transform_rows(int rows, int columns, Load load, Store store) {
  const int frame = int(blockIdx.x / unsigned(rows));
  const int row = int(blockIdx.x) - frame * rows;
  const int first = int(blockIdx.y * blockDim.x * loads_in_flight + threadIdx.x);
  std::decay_t<decltype(load(0, 0, 0))> values[loads_in_flight];
#pragma unroll
  for (int i = 0; i < loads_in_flight; ++i) values[i] = load(frame, row, min(first + i * int(blockDim.x), columns - 1));
#pragma unroll
  for (int i = 0; i < loads_in_flight; ++i) {
    const int column = first + i * int(blockDim.x);
    if (column < columns) store(frame, row, column, values[i]);
  }
}

}  // namespace detail

/// `store(frame, row, column, load(frame, row, column))` throughout `shape`. A thread loads several values before it
/// stores any, which is what fills the memory bus; so `load` may run twice for a place and must change nothing.
template <class Load, class Store>
void transform(Queue& queue, const Shape& shape, Load load, Store store) {
  if (count_of(shape) == 0) return;
  const Index threads_per_row = ceil_div(shape[2], detail::loads_in_flight);
  const Index blocks_per_row = ceil_div(threads_per_row, detail::transform_threads);
  const Index threads = round_up(ceil_div(threads_per_row, blocks_per_row), 32);
  launch(queue, {dim3(shape[0] * shape[1], blocks_per_row), dim3(threads)}, detail::transform_rows<Load, Store>,
         int(shape[1]), int(shape[2]), load, store);
}

}  // namespace raymill::cuda
