// A block's Fourier transforms of a few lines at once. Their length is 4 times a product of 2s, 3s and 5s.
//
// The first pass splits each line into 4 or 16 strands, and the strands of all the lines then lie side by side, as
// those of one line do in filter/cuda_block_fft.cuh.
#pragma once

#include <bit>
#include <optional>

#include "device/cuda/launch.cuh"
#include "device/workspace.hpp"
#include "filter/cuda_block_fft.cuh"
#include "registration/formulas.hpp"

namespace raymill::cuda {

/// What a thread loads at once.
inline constexpr int held_values = 16;

/// Splits each run of `radix * stride` places of a strand into `radix` runs.
struct alignas(16) GroupPass {
  int radix;  ///< Zero after the last pass.
  int stride;
  unsigned reciprocal;  ///< 2^31 / stride, rounded up.
  int butterflies;      ///< In a strand.
};

/// What a kernel knows of its blocks' lines.
struct LineGroup {
  int strands;
  int strand_length;
  int line_bits;  ///< There are 2 to this power.
  const GroupPass* passes = nullptr;
  const int* places = nullptr;  ///< Where each frequency of a strand ends up.
  float2* spill = nullptr;      ///< For lines that do not fit in shared memory.

  [[nodiscard]] RM_HD int lines() const { return 1 << line_bits; }
  [[nodiscard]] RM_HD int place_pitch() const { return (strands << line_bits) / cuda::strands * strand_pitch; }
  [[nodiscard]] RM_HD int values() const { return strand_length * place_pitch(); }
  [[nodiscard]] int shared_bytes() const { return spill != nullptr ? 0 : values() * int(sizeof(float2)); }
  [[nodiscard]] int threads() const;
};

/// Plans the groups for `count` lines in each frame.
class LineGroups {
 public:
  LineGroups(int length, int count, Index most_frames, Layout& layout);

  /// On any card.
  [[nodiscard]] int most_blocks() const;

  /// As large as this card takes.
  [[nodiscard]] LineGroup group(const Workspace& workspace) const;

 private:
  struct Tables {
    LineGroup shape;
    Slot<const GroupPass> passes;
    Slot<const int> places;
  };

  static Tables tables_for(const LineGroup& shape, Layout& layout);

  int count_;
  Tables in_shared_;
  std::optional<Tables> spilled_;
  Slot<float2> spill_;
};

namespace detail {

/// Multiplies value k by exp(2 pi i k `turns`).
template <int N>
__device__ __forceinline__ void turn_each(float2 (&values)[N], float turns) {
  float2 root;
  __sincosf(reg::two_pi * turns, &root.y, &root.x);
  float2 powers[N] = {{}, root};
#pragma unroll
  for (int k = 1; k < N; ++k) {
    if (k > 1) powers[k] = complex_product(powers[k / 2], powers[k - k / 2]);
    values[k] = complex_product(values[k], powers[k]);
  }
}

/// A place of all strands takes 2^`row_bits` rows of 16 values.
template <int Radix>
__device__ __forceinline__ void group_pass(float2* all, const GroupPass& pass, int row_bits) {
  const int step = (pass.stride << row_bits) * strand_pitch;
  const float turns = -1 / float(Radix * pass.stride);
#pragma unroll 1
  for (int row = int(threadIdx.x / strands); row < pass.butterflies << row_bits; row += int(blockDim.x / strands)) {
    const int number = row >> row_bits;
    const int run = int(__umulhi(2 * number, pass.reciprocal));
    float2* first = all + (row * strand_pitch + run * (Radix - 1) * step + int(threadIdx.x % strands));
    float2 values[Radix];
#pragma unroll
    for (int i = 0; i < Radix; ++i) values[i] = first[i * step];
    butterfly(values);
    if (pass.stride > 1) turn_each(values, float(number - run * pass.stride) * turns);
#pragma unroll
    for (int i = 0; i < Radix; ++i) first[i * step] = values[i];
  }
}

/// Not inlined, so that a file's kernels share the compiling of it.
template <bool Spills, int... Radix>
__device__ __noinline__ void group_passes(float2* spill, const GroupPass* passes, int row_bits,
                                          std::integer_sequence<int, Radix...> /*all*/) {
  float2* all = Spills ? spill : shared_line;
  while (true) {
    const auto pass = std::bit_cast<GroupPass>(__ldg(reinterpret_cast<const int4*>(passes++)));
    __syncthreads();
    if (!((pass.radix == Radix && (group_pass<Radix>(all, pass, row_bits), true)) || ...)) return;
  }
}

}  // namespace detail

/// The lines of a block, as one of its threads sees them. It loads values of one line, and takes results of another.
template <int Strands, bool Spills>
class BlockLines {
 public:
  static constexpr int parts = Strands;  ///< Of equal length. A thread's value i lies in number `i % parts`.

  __device__ explicit BlockLines(const LineGroup& group)
      : group_(group),
        all_(Spills ? group.spill + (Index{blockIdx.y} * gridDim.x + blockIdx.x) * group.values()
                    : detail::shared_line) {}

  [[nodiscard]] __device__ int loaded_line() const { return int(threadIdx.x) & (group_.lines() - 1); }
  [[nodiscard]] __device__ int taken_line() const { return int(threadIdx.x / Strands) & (group_.lines() - 1); }

  /// Whole warps call `load(values, index_of)`, to set each of `held_values` values to the loaded line's at
  /// `index_of(i)`.
  template <Direction D, class Load>
  __device__ void transform(Load load) const {
    constexpr int turns = held_values / Strands;
    const int length = group_.strand_length;
    const int share = (length + turns - 1) / turns;
#pragma unroll 1
    for (int thread = int(threadIdx.x); (thread & ~31) >> group_.line_bits < share; thread += int(blockDim.x)) {
      const int first = thread >> group_.line_bits;
      const auto place_of = [&](int turn) { return first + turn * share; };
      float2 values[held_values];
      load(values, [&](int i) { return min(place_of(i / Strands), length - 1) + i % Strands * length; });
#pragma unroll
      for (int turn = 0; turn < turns; ++turn) {
        float2 split[Strands];
#pragma unroll
        for (int i = 0; i < Strands; ++i) split[i] = detail::oriented<D>(values[turn * Strands + i]);
        butterfly(split);
        detail::turn_each(split, -float(place_of(turn)) / float(Strands * length));
        if (first >= share || place_of(turn) >= length) continue;
#pragma unroll
        for (int i = 0; i < Strands; ++i) at_place(loaded_line(), place_of(turn))[i] = split[i];
      }
    }
    detail::group_passes<Spills>(all_, group_.passes, group_.line_bits - (Strands == 4 ? 2 : 0), Radices{});
  }

  /// After an inverse transform, the parts are exchanged.
  __device__ float2& operator()(int line, unsigned bin) const {
    return at_place(line, __ldg(group_.places + bin / Strands))[bin % Strands];
  }

  /// The threads that take a line share out its bins below `count`, and call `use(bin, fetch(bin))`. Each fetches
  /// several before it uses any.
  template <class Fetch, class Use>
  __device__ void each_bin(unsigned count, Fetch fetch, Use use) const {
    constexpr int in_flight = 4;
    const unsigned step = blockDim.x / Strands >> group_.line_bits;
    unsigned first = threadIdx.x / Strands >> group_.line_bits;
    const auto bin = [&](int i) {
      __builtin_assume(first + i * step < 1 << 16);
      return (first + i * step) * Strands | threadIdx.x % Strands;
    };
#pragma unroll 1
    for (; bin(in_flight - 1) < count; first += in_flight * step) {
      decltype(fetch(0)) fetched[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) fetched[i] = fetch(bin(i));
#pragma unroll
      for (int i = 0; i < in_flight; ++i) use(bin(i), fetched[i]);
    }
#pragma unroll 1
    for (; bin(0) < count; first += step) use(bin(0), fetch(bin(0)));
  }

 private:
  [[nodiscard]] __device__ float2* at_place(int line, int place) const {
    return all_ + (place * group_.place_pitch() + line * Strands + int(unsigned(line) * Strands / strands));
  }

  const LineGroup& group_;
  float2* all_;
};

}  // namespace raymill::cuda
