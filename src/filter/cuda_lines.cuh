// Fourier transforms of many lines, each in one kernel with the steps before and after it. Memory traffic bounds such
// work, so this takes less than half as long as separate kernels round cuFFT. Lines that a block cannot take use those.
#pragma once

#include <optional>

#include "device/cuda/launch.cuh"
#include "device/workspace.hpp"
#include "filter/cuda_block_fft.cuh"

namespace raymill::cuda {

/// Lines in order of (frame, row).
struct Lines {
  Index frames;
  Index rows;
};

/// The threads of a block share out the numbers below `count`.
template <class Visit>
__device__ void each_in_block(int count, Visit visit) {
#pragma unroll 4
  for (int i = int(threadIdx.x); i < count; i += int(blockDim.x)) visit(i);
}

namespace detail {

template <Direction D, class Load, class Store>
__global__ __launch_bounds__(most_line_threads) void transform_lines(BlockFft fft, unsigned rows, Load load,
                                                                     Store store) {
  const int frame = int(blockIdx.x / rows);
  const int row = int(blockIdx.x % rows);
  store(frame, row, transform_in_block<D>(fft, [&](int bin) { return load(frame, row, bin); }));
}

template <class Load, class Gain, class Store>
__global__ __launch_bounds__(most_line_threads) void filter_lines(BlockFft fft, unsigned rows, Load load, Gain gain,
                                                                  Store store) {
  const int frame = int(blockIdx.x / rows);
  const int row = int(blockIdx.x % rows);
  const auto spectrum = transform_in_block<Direction::forward>(fft, [&](int bin) { return load(frame, row, bin); });
  store(frame, row, transform_in_block<Direction::inverse>(fft, [&](int bin) { return gain(bin, spectrum(bin)); }));
}

/// Some of the lines, from `first` on, in global memory.
struct LongLines {
  float2* data;
  int length;
  int first;
  int rows;

  [[nodiscard]] __device__ int frame() const { return (first + int(blockIdx.x)) / rows; }
  [[nodiscard]] __device__ int row() const { return (first + int(blockIdx.x)) % rows; }
  __device__ float2& operator()(int bin) const { return data[Index{blockIdx.x} * length + bin]; }
};

template <class Load>
__global__ void load_long_lines(LongLines lines, Load load) {
  each_in_block(lines.length, [&](int bin) { lines(bin) = load(lines.frame(), lines.row(), bin); });
}

template <class Gain>
__global__ void weigh_long_lines(LongLines lines, Gain gain) {
  each_in_block(lines.length, [&](int bin) { lines(bin) = gain(bin, lines(bin)); });
}

template <class Store>
__global__ __launch_bounds__(most_line_threads) void store_long_lines(LongLines lines, Store store) {
  store(lines.frame(), lines.row(), lines);
}

}  // namespace detail

/// `load(frame, row, bin)` gives the lines' values, and may run twice for a place. All threads of a block then call
/// `store(frame, row, line)`, where `line(bin)` is the result. A line may be stored where it was loaded from.
class LineTransform {
 public:
  /// A call brings about `most_lines` at most.
  LineTransform(int length, Index most_lines, Layout& layout);

  template <Direction D, class Load, class Store>
  void run(const Lines& lines, Load load, Store store, Workspace& workspace) const {
    if (fits_block(workspace)) {
      launch(workspace.queue(), shape_of(lines), detail::transform_lines<D, Load, Store>, block_fft(workspace),
             unsigned(lines.rows), load, store);
      return;
    }
    run_long(lines, load, store, workspace, [&](const auto& /*held*/, const auto& /*shape*/) { fft(D, workspace); });
  }

  /// Forward, then `gain(bin, value)` in place of each value, then back.
  template <class Load, class Gain, class Store>
  void filter(const Lines& lines, Load load, Gain gain, Store store, Workspace& workspace) const {
    if (fits_block(workspace)) {
      launch(workspace.queue(), shape_of(lines), detail::filter_lines<Load, Gain, Store>, block_fft(workspace),
             unsigned(lines.rows), load, gain, store);
      return;
    }
    run_long(lines, load, store, workspace, [&](const detail::LongLines& held, const LaunchShape& shape) {
      fft(Direction::forward, workspace);
      launch(workspace.queue(), shape, detail::weigh_long_lines<Gain>, held, gain);
      fft(Direction::inverse, workspace);
    });
  }

 private:
  template <class Load, class Store, class Work>
  void run_long(const Lines& lines, Load load, Store store, Workspace& workspace, Work work) const {
    for (const Range& run : runs_of({0, lines.frames * lines.rows}, long_lines_)) {
      const detail::LongLines held{workspace[long_values_], length_, int(run.begin), int(lines.rows)};
      const LaunchShape shape{dim3(run.size()), most_line_threads / 2};
      launch(workspace.queue(), shape, detail::load_long_lines<Load>, held, load);
      work(held, shape);
      launch(workspace.queue(), shape, detail::store_long_lines<Store>, held, store);
    }
  }

  [[nodiscard]] int shared_bytes() const { return length_ / strands * strand_pitch * int(sizeof(float2)); }
  [[nodiscard]] bool fits_block(const Workspace& workspace) const;
  [[nodiscard]] LaunchShape shape_of(const Lines& lines) const;
  [[nodiscard]] BlockFft block_fft(const Workspace& workspace) const;
  void fft(Direction direction, Workspace& workspace) const;

  int length_;
  unsigned radices_ = 0;
  Index long_lines_ = 0;  ///< What cuFFT takes at once, used or not, since each number costs a plan.
  std::optional<Slot<const int>> places_;
  Slot<float2> long_values_;
};

}  // namespace raymill::cuda
