#pragma once

#include "device/cuda/launch.cuh"

namespace raymill::cuda {
namespace detail {

inline constexpr int index_threads = 128;

template <class Work>
__global__ __launch_bounds__(index_threads) void run_indices(Index count, Work work) {
  const Index index = Index{blockIdx.x} * index_threads + threadIdx.x;
  if (index < count) work(index);
}

}  // namespace detail

/// A thread for each index. For work that is heavier than `transform`'s load and store.
template <class Work>
void for_each_index(Queue& queue, Index count, Work work) {
  if (count == 0) return;
  launch(queue, {dim3(ceil_div(count, detail::index_threads)), dim3(detail::index_threads)}, detail::run_indices<Work>,
         count, work);
}

}  // namespace raymill::cuda
