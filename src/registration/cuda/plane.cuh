// A block's Fourier transform of a small plane in shared memory, in two passes along each axis.
//
// The spectrum lies in its natural order. The plane itself, before a transform or after an inverse one, lies with the
// two digits of each index exchanged, so that all passes work in place.
#pragma once

#include <optional>

#include "registration/cuda/line_group.cuh"

namespace raymill::cuda {

/// The index of a frequency's negative.
constexpr int opposite(int index, int length) { return index == 0 ? 0 : length - index; }

/// Small rows and columns, of which there are at least two, for the threads along a block's x to share out.
struct Cells {
  Cells() = default;
  Cells(int rows, int columns)
      : count(rows * columns), columns(columns), reciprocal(unsigned(ceil_div(Index{1} << 32, columns))) {}

  [[nodiscard]] __device__ int row_of(int cell) const { return int(__umulhi(cell, reciprocal)); }

  /// Calls `visit(row, column)`.
  template <class Visit>
  __device__ __forceinline__ void share(Visit visit) const {
#pragma unroll 1
    for (int cell = int(threadIdx.x); cell < count; cell += int(blockDim.x)) {
      visit(row_of(cell), cell - row_of(cell) * columns);
    }
  }

  int count = 0;
  int columns = 0;
  unsigned reciprocal = 0;
};

using PlaneRadices = std::integer_sequence<int, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16, 20>;

/// A length as the product of two radices, of which the lesser may be 1.
struct Digits {
  template <int... Radix>
  static std::optional<Digits> of(int length, std::integer_sequence<int, Radix...> /*all*/) {
    std::optional<Digits> best;
    for (const int low : {1, Radix...}) {
      for (const int high : {Radix...}) {
        if (low * high == length && low <= high) best = Digits{low, Cells(low, high)};
      }
      if (best && low == 1) break;
    }
    return best;
  }

  [[nodiscard]] constexpr int length() const { return places.count; }
  [[nodiscard]] constexpr int high() const { return places.columns; }
  [[nodiscard]] __device__ int place_of(unsigned index) const { return int(index % low * high() + index / low); }
  [[nodiscard]] __device__ int index_at(int place) const { return place * low - places.row_of(place) * (length() - 1); }

  int low;
  Cells places;
};

/// Butterflies of neighbouring lines go to neighbouring threads. Steps are in bytes.
struct PlanePass {
  int radix;
  Cells butterflies;  ///< A column for each line.
  int butterfly_step;
  int line_step;
  int value_step;
};

struct Plane {
  /// Nothing if a side has no two radices. `columns` is even.
  static std::optional<Plane> of(int rows, int columns) {
    const auto down = Digits::of(rows, PlaneRadices{});
    const auto across = Digits::of(columns, PlaneRadices{});
    if (!down || !across) return std::nullopt;
    Plane plane{*down, *across, (columns + 1) * int(sizeof(float2))};
    const auto plan = [&](int axis, const Digits& digits, int lines, int step, int line_step) {
      plane.passes[2 * axis] = {digits.high(), Cells(digits.low, lines), digits.high() * step, line_step, step};
      plane.passes[2 * axis + 1] = {digits.low, Cells(digits.high(), lines), step, line_step, digits.high() * step};
      plane.turns[2 * axis] = digits.low == 1 ? 0 : -1 / float(digits.length());
    };
    plan(0, *down, columns, plane.row_bytes, sizeof(float2));
    plan(1, *across, rows, sizeof(float2), plane.row_bytes);
    return plane;
  }

  [[nodiscard]] constexpr int bytes() const { return down.length() * row_bytes; }

  /// In the dynamic shared memory.
  [[nodiscard]] __device__ static float2& at(int byte) {
    return *reinterpret_cast<float2*>(reinterpret_cast<char*>(detail::shared_line) + byte);
  }

  /// Of the plane at the byte `origin`, between two of the block's barriers.
  /// An inverse takes and gives exchanged parts.
  __device__ __forceinline__ void transform(int origin, Direction direction) const {
#pragma unroll 1
    for (int number = 0; number < 4; ++number) {
      const PlanePass& pass = passes[direction == Direction::forward ? number : number ^ 1];
      if (pass.radix == 1) continue;
      __syncthreads();
      run_any(origin, pass, turns[number], PlaneRadices{});
    }
    __syncthreads();
  }

  template <int... Radix>
  __device__ __forceinline__ static void run_any(int origin, PlanePass pass, float turns,
                                                 std::integer_sequence<int, Radix...> /*all*/) {
    (void)((pass.radix == Radix && (run<Radix>(origin, pass, turns), true)) || ...);
  }

  template <int Radix>
  __device__ __forceinline__ static void run(int origin, const PlanePass& pass, float turns) {
    pass.butterflies.share([&](int number, int line) {
      const int first = origin + number * pass.butterfly_step + line * pass.line_step;
      float2 values[Radix];
#pragma unroll
      for (int i = 0; i < Radix; ++i) values[i] = at(first + i * pass.value_step);
      butterfly(values);
      if (turns != 0) detail::turn_each(values, float(number) * turns);
#pragma unroll
      for (int i = 0; i < Radix; ++i) at(first + i * pass.value_step) = values[i];
    });
  }

  Digits down;
  Digits across;
  int row_bytes;  ///< Of an odd number of values, against bank conflicts.
  PlanePass passes[4]{};
  float turns[4]{};  ///< Of the twiddles, which follow the first pass along an axis in either direction.
};

}  // namespace raymill::cuda
