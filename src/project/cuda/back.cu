// Back-projection by strips. A warp owns a patch of one plane, and each thread holds the sums at a few of its heights.
// The lanes first place a strip each, and then all add each strip.
#include <algorithm>
#include <type_traits>

#include "project/cuda/launches.cuh"
#include "project/strips.hpp"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 8;

/// Lines that a strip adds to at once: enough for most.
template <Kind K>
constexpr int window = K == Kind::general ? 4 : 3;

/// A strip as the inner loop wants it. What an upright one needs comes first.
struct alignas(16) Ready {
  const float* line;  ///< Where its padding starts.
  int origin;         ///< Counted from there, less `whole_bias_bits`.
  int row_taps;
  float row_start;
  float row_rate;
  float gap;  ///< From the strip's side to the end of `first_line`.
  float width;
  int first_line;  ///< The patch's lines count from 1, and 0 stands for all that lie before it.
  int windows;     ///< 0 for one that holds the strip's far side, or the patch's.
  float pace;      ///< A height takes 1 / (d (`pace` d + `pace_step`)) rows, where d is the divisor.
  float pace_step;
  float row_bend;
  float slope;
  float growth;

  template <Kind K>
  __device__ static Ready from(const BackStrip& strip, const Patch& patch, const Packed& packed) {
    const auto [bottom, top] = std::array{patch.heights.first(), patch.heights.last()};
    const float first = fmaxf(floorf(strip.sides.least(bottom, top)), patch.lines.first() - 1);
    const float far_side = strip.sides.most(bottom, top);
    const bool is_whole = fminf(far_side, patch.lines.end() + 1) <= first + window<K>;
    const auto lines = int(ceilf(fminf(far_side, patch.lines.end())) - first);
    const float pace = inverse(fabsf(strip.row.steepness()));
    return {strip.cells - Packed::padding,
            strip.origin + Packed::padding - whole_bias_bits,
            taps_for(strip.most_rows, packed.cells),
            strip.row.start,
            strip.row.rate,
            first + 1 - strip.sides.low,
            strip.sides.width,
            int(first) + patch.lines.before() + 1,
            is_whole ? 0 : (lines + window<K> - 1) / window<K>,
            pace,
            pace * strip.divisor_step(),
            strip.row.bend,
            strip.sides.slope,
            strip.sides.growth};
  }
};

/// Calls `work` with a value under `Count` as a constant, since registers cannot be indexed. Only a written switch
/// compiles to a single jump.
template <int Count, class Work>
__device__ __forceinline__ void with_constant(int value, const Work& work) {
  static_assert(Count <= 20);
#define RM_CASE(n)                                                            \
  case n:                                                                     \
    if constexpr ((n) < Count) return work(std::integral_constant<int, n>()); \
    __builtin_unreachable();
#define RM_FIVE_CASES(n) RM_CASE(n) RM_CASE((n) + 1) RM_CASE((n) + 2) RM_CASE((n) + 3) RM_CASE((n) + 4)
  // clang-format off
  switch (value) {
    RM_FIVE_CASES(0) RM_FIVE_CASES(5) RM_FIVE_CASES(10) RM_FIVE_CASES(15)
    default:
      __builtin_unreachable();
  }
  // clang-format on
#undef RM_FIVE_CASES
#undef RM_CASE
}

/// A thread's part of a patch: `Lines` voxels across, at `Held` heights that lie 32 apart.
template <Kind K, int Lines, int Held>
class Sums {
 public:
  __device__ explicit Sums(Run heights) {
#pragma unroll
    for (int i = 0; i < Held; ++i) heights_[i] = fminf(heights.first() + float(32 * i + threadIdx.x), heights.last());
  }

  __device__ void add(const Packed& packed, const Ready strip) {
    float values[Held];
    if (strip.row_taps == 2) {
      sum_rows<2>(packed, strip, values);
    } else {
      strip.row_taps == 3 ? sum_rows<3>(packed, strip, values) : sum_rows<0>(packed, strip, values);
    }
    if constexpr (K == Kind::fan) {
#pragma unroll
      for (int i = 0; i < Held; ++i) sums[0][i] += values[i];
    } else {
      strip.windows == 0 ? spread<true>(strip, values) : spread<false>(strip, values);
    }
  }

  float sums[Lines][Held]{};

 private:
  /// `Taps` is 0 for any number.
  template <int Taps>
  __device__ void sum_rows(const Packed& packed, const Ready& strip, float (&values)[Held]) const {
    const auto line_end = unsigned(packed.cells + Packed::padding);
    float rests[Held];  // Of a height's rows, after the first.
    unsigned cells[Held];
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      float low = fmaf(heights_[i], strip.row_rate, strip.row_start);
      float length = fabsf(strip.row_rate);
      if constexpr (K != Kind::upright) {
        const float divisor = fmaf(heights_[i], strip.row_bend, 1);
        low *= inverse(divisor);
        length = inverse(divisor * fmaf(divisor, strip.pace, strip.pace_step));
      }
      const auto before_line = float(Packed::padding - 1 - whole_bias_bits - strip.origin);
      const float biased = __fadd_rd(Taps > 0 ? low : fmaxf(low, before_line), whole_bias);
      const float first = biased - (whole_bias - 1) - low;
      // Unsigned, so that what starts before the padding lands on the zeros at the line's end.
      cells[i] = min(__float_as_uint(biased) + strip.origin, line_end);
      rests[i] = Taps == 2 ? saturated(length - first) : length - first;
      const float* cell = strip.line + cells[i];
      values[i] = fminf(first, length) * __ldg(cell);
      if (Taps > 0) values[i] = fmaf(Taps == 2 ? rests[i] : saturated(rests[i]), __ldg(cell + 1), values[i]);
      if (Taps > 2) values[i] = fmaf(saturated(rests[i] - 1), __ldg(cell + 2), values[i]);
    }
#pragma unroll 1
    for (int tap = 1; Taps == 0 && tap < strip.row_taps; ++tap) {
#pragma unroll
      for (int i = 0; i < Held; ++i)
        values[i] = fmaf(saturated(rests[i]--), __ldg(strip.line + min(cells[i] + tap, line_end)), values[i]);
    }
  }

  /// `IsWhole` says that the strip's first window holds all of it that matters.
  template <bool IsWhole>
  __device__ void spread(const Ready& strip, const float (&values)[Held]) {
    constexpr int distinct = K == Kind::general ? Held : 1;
    float gaps[distinct];  // To the end of the window's first line.
    float per_widths[distinct];
    float before[distinct] = {};
#pragma unroll
    for (int i = 0; i < distinct; ++i) {
      gaps[i] = K == Kind::general ? fmaf(-heights_[i], strip.slope, strip.gap) : strip.gap;
      per_widths[i] = inverse(K == Kind::general ? fmaf(heights_[i], strip.growth, strip.width) : strip.width);
    }
#pragma unroll 1
    for (int number = 0; number == 0 || (!IsWhole && number < strip.windows); ++number) {
      float weights[window<K>][distinct];
#pragma unroll
      for (int i = 0; i < distinct; ++i) {
#pragma unroll
        for (int tap = 0; tap < window<K>; ++tap) {
          const float share = tap == 0   ? gaps[i] * per_widths[i]
                              : tap == 1 ? fmaf(gaps[i], per_widths[i], per_widths[i])
                                         : (gaps[i] + float(tap)) * per_widths[i];
          const float through = IsWhole && tap + 1 == window<K> ? 1 : saturated(share);
          weights[tap][i] = through - before[i];
          before[i] = through;
        }
        gaps[i] += window<K>;
      }
      with_constant<Lines + 1>(strip.first_line + number * window<K>, [&](auto line) {
        constexpr int first = line - 1;
#pragma unroll
        for (int at = std::max(first, 0); at < std::min(first + window<K>, Lines); ++at) {
#pragma unroll
          for (int i = 0; i < Held; ++i) sums[at][i] = fmaf(weights[at - first][i % distinct], values[i], sums[at][i]);
        }
      });
    }
  }

  float heights_[Held];
};

struct Lists {
  Ready strips[32];
  std::array<Band, 32> bands;
  std::array<int, 32> ends;  ///< Of each band's strips, among those of all.
};

/// The block's sums at 32 heights, padded against bank conflicts.
template <int Lines>
using Staged = float[warps][Lines | 1][36];

__device__ int running_total(int value) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const int earlier = __shfl_up_sync(all_lanes, value, step);
    if (int(threadIdx.x) >= step) value += earlier;
  }
  return value;
}

/// Eight lanes take neighbours on the volume's contiguous axis, if that is not the heights'.
template <int Lines>
__device__ void store(const Sweep& sweep, const Place& corner, const Staged<Lines>& sums) {
  const auto lane = int(threadIdx.x);
  const int height = int(threadIdx.y) * 4 + lane / 8;
  if (corner[2] + height >= sweep.to.size[2]) return;
  const auto [plane_step, line_step] = sweep.to.strides[1] == 1 ? std::array{1, 8} : std::array{8, 1};
  for (int plane = lane % plane_step; plane < std::min(int{warps}, sweep.to.size[0] - corner[0]); plane += plane_step) {
    // No other thread adds there. The atomic only spares the wait for a load.
    for (int line = lane % line_step; line < std::min(Lines, sweep.to.size[1] - corner[1]); line += line_step)
      atomicAdd(&sweep.to(corner[0] + plane, corner[1] + line, corner[2] + height), sums[plane][line][height]);
  }
}

template <Kind K, int Lines, int Held>
__global__ __launch_bounds__(32 * warps, 4) void gather_views(const __grid_constant__ Sweep sweep) {
  __shared__ union {
    Lists lists[warps];
    Staged<Lines> staged;
  } memory;
  const int warp = alike_in_warp(threadIdx.y);
  Lists& lists = memory.lists[warp];
  const int lane = int(threadIdx.x);
  const Place tile = tile_of_block({warps, Lines, 32 * Held});
  const Patch patch{{tile[0] + warp, tile[1], tile[2]},
                    {min(Lines, sweep.to.size[1] - tile[1])},
                    {min(32 * Held, sweep.to.size[2] - tile[2])}};
  const int sources = patch.corner[0] < sweep.to.size[0] ? sweep.from.size[0] : 0;

  Sums<K, Lines, Held> own(patch.heights);
  for (int first_source = 0; first_source < sources; first_source += 32) {
    const int source = first_source + lane;
    lists.bands[lane] = source < sources ? Band(sweep, patch, source) : Band();
    lists.ends[lane] = running_total(lists.bands[lane].strips());
    __syncwarp();
    for (int first = 0; first < lists.ends.back(); first += 32) {
      const int number = first + lane;
      int owner = 0;
#pragma unroll
      for (int step = 16; step > 0; step /= 2) owner += lists.ends[owner + step - 1] <= number ? step : 0;
      const Band& band = lists.bands[owner];
      const BackStrip strip = band.strip<K>(sweep, patch, number - lists.ends[owner] + band.strips());
      const int listed = list_for_warp(number < lists.ends.back() && strip.is_seen,
                                       Ready::from<K>(strip, patch, sweep.packed), lists.strips);
#pragma unroll 1
      for (int i = 0; i < listed; ++i) own.add(sweep.packed, lists.strips[i]);
    }
    __syncwarp();
  }
#pragma unroll
  for (int i = 0; i < Held; ++i) {
    __syncthreads();
#pragma unroll
    for (int line = 0; line < Lines; ++line) memory.staged[threadIdx.y][line][lane] = own.sums[line][i];
    __syncthreads();
    store<Lines>(sweep, {tile[0], tile[1], tile[2] + 32 * i}, memory.staged);
  }
}

template <Kind K, int Lines, int Held>
void launch_with(const Sweep& sweep, Queue& queue) {
  launch(queue, {tiles_of(sweep, {warps, Lines, 32 * Held}), dim3(32, warps)}, gather_views<K, Lines, Held>, sweep);
}

}  // namespace

void gather_views(const Sweep& sweep, Queue& queue) {
  // Larger patches waste fewer strips at their sides, but leave room for too few warps.
  if (sweep.kind == Kind::upright) return launch_with<Kind::upright, 8, 4>(sweep, queue);
  if (sweep.kind == Kind::fan) return launch_with<Kind::fan, 1, 4>(sweep, queue);
  launch_with<Kind::general, 16, 2>(sweep, queue);
}

}  // namespace raymill::project::cuda
