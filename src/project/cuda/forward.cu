// Forward sweeps by strips. A warp owns a run of one column's rows. Its lanes first place the strip in a plane each,
// and then all take each plane: they leave its means in shared memory, and gather their rows from those.
#include <algorithm>
#include <bit>

#include "project/cuda/launches.cuh"
#include "project/strips.hpp"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 16;

/// Rows to a thread, and means that it takes at once so that their loads overlap.
constexpr int held = 4;
static_assert(ForwardStrip::most_heights % (32 * held) == 0);

/// Zeros before the means, and after them: enough for three taps.
constexpr int guard = 3;

/// A strip as the inner loops want it. Its sides count from its lowest height, and from the line in which they start
/// there. What an upright one needs comes first.
struct alignas(16) Ready {
  const float* cells;  ///< In that line.
  int heights;
  int side_taps;  ///< 2 or 3 if that many lines hold the strip at each height, and all of them exist. Otherwise 0.
  float low;
  float width;
  float row_start;  ///< The edge of row r that sees lower is at (r - `row_start`) / (`row_rate` - r `row_bend`).
  float row_rate;
  int row_taps;
  int line;
  float row_bend;
  float slope;
  float growth;
  int most_lines;  ///< At one height.

  __device__ static Ready from(const ForwardStrip& strip, const Sweep& sweep) {
    const float bottom = Run{strip.heights}.first();
    const float whole = floorf(strip.sides.low_at(bottom));
    const Sides sides{strip.sides.low_at(bottom) - whole, strip.sides.slope, strip.sides.width_at(bottom),
                      strip.sides.growth};
    const int line = strip.line + int(whole);
    // Lanes beyond the last height load too. The margins allow for rounding.
    const auto top = float(strip.heights + 32 * held);
    const float widest = fmaxf(sides.width, sides.width_at(top));
    const float taps = fmaxf(ceilf(sweep.kind == Kind::general ? widest + 1 : sides.low + widest), 2);
    const bool is_inside = sides.least(0, top) > float(-line) + 0.125F &&
                           fmaxf(sides.low, sides.low_at(top)) + taps < float(sweep.from.size[1] - line) + 0.875F;
    return {strip.cells + (sweep.kind == Kind::fan ? 0 : Index{line} * sweep.packed.pitch()),
            strip.heights,
            taps <= 3 && is_inside ? int(taps) : 0,
            sides.low,
            sides.width,
            strip.row.start - strip.to_lower_edge(),
            strip.row.rate - strip.to_lower_edge() * strip.row.bend,
            taps_for(strip.tallest, strip.heights),
            line,
            strip.row.bend,
            sides.slope,
            sides.growth,
            int(fminf(taps, float(sweep.from.size[1])))};
  }
};

struct Notes {
  Ready strips[32];
  float means[guard + ForwardStrip::most_heights + guard];
};

/// Takes the means at `Count` heights that lie 32 apart, from `cell` on. `Taps` is the strip's `side_taps`.
template <Kind K, int Taps, int Count>
__device__ void take_means_at(const Sweep& sweep, const Ready& strip, int cell, float* means) {
  constexpr int distinct = K == Kind::general ? Count : 1;
  const int pitch = sweep.packed.pitch();
  const float* values[distinct];
  float gaps[distinct];  // From the strip's side to the end of the line at hand.
  float per_widths[distinct];
  int lines_left[distinct];
#pragma unroll
  for (int i = 0; i < distinct; ++i) {
    const float height = float(cell) + float(32 * i);
    const float low = K == Kind::general ? fmaf(height, strip.slope, strip.low) : strip.low;
    const float inside = Taps > 0 ? low : fmaxf(low, float(-strip.line));
    const float biased = K == Kind::general || Taps == 0 ? __fadd_rd(inside, whole_bias) : whole_bias;
    const int line = __float_as_int(biased) - whole_bias_bits;
    values[i] = Taps > 0 ? strip.cells + cell + line * pitch : strip.cells + cell + Index{line} * pitch;
    gaps[i] = biased - (whole_bias - 1) - low;
    per_widths[i] = inverse(K == Kind::general ? fmaf(height, strip.growth, strip.width) : strip.width);
    lines_left[i] = sweep.from.size[1] - strip.line - line;
  }
  float sums[Count] = {};
  float before[distinct];
#pragma unroll
  for (int i = 0; i < distinct; ++i) before[i] = Taps > 0 ? 0 : saturated((gaps[i] - 1) * per_widths[i]);
#pragma unroll(Taps > 0 ? Taps : 1)
  for (int tap = 0; tap < (Taps > 0 ? Taps : strip.most_lines); ++tap) {
    float weights[distinct];
#pragma unroll
    for (int i = 0; i < distinct; ++i) {
      const float through = tap + 1 == Taps ? 1 : saturated(gaps[i]++ * per_widths[i]);
      weights[i] = through - before[i];
      before[i] = through;
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const float value = Taps > 0 || tap < lines_left[i % distinct] ? __ldg(values[i % distinct] + 32 * i) : 0;
      sums[i] = Taps > 0 && tap == 0 ? weights[i % distinct] * value : fmaf(weights[i % distinct], value, sums[i]);
    }
#pragma unroll
    for (const float*& value : values) value += unsigned(pitch);
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) means[cell + 32 * i] = sums[i];
}

template <Kind K, int Taps>
__device__ void take_means(const Sweep& sweep, const Ready& strip, float* means) {
  int first = 0;
#pragma unroll 1
  do {
    take_means_at<K, Taps, held>(sweep, strip, first + int(threadIdx.x), means);
    first += 32 * held;
  } while (first + 16 * held < strip.heights);
#pragma unroll 1
  for (; first < strip.heights; first += 32) take_means_at<K, Taps, 1>(sweep, strip, first + int(threadIdx.x), means);
}

/// Adds the means that each of `rows` sees. `Taps` is 0 for any number.
template <Kind K, int Taps>
__device__ void add_rows(const Ready& strip, const float* guarded_means, const float (&rows)[held],
                         float (&sums)[held]) {
  const auto before_middle = int(unsigned(strip.heights) / 2);
  const auto last = unsigned(guard + strip.heights);
  float rates[held];
  float lows[held];
  float edges[held];  // Of the voxel at hand, above it.
  unsigned cells[held];
#pragma unroll
  for (int i = 0; i < held; ++i) {
    rates[i] = K == Kind::upright ? strip.row_rate : fmaf(-rows[i], strip.row_bend, strip.row_rate);
    lows[i] = (rows[i] - strip.row_start) * inverse(rates[i]);
    const float biased = __fadd_rd(Taps > 0 ? lows[i] : fmaxf(lows[i], float(-1 - before_middle)), whole_bias);
    // Unsigned, so that what starts before the zeros lands on those at the end.
    cells[i] = min(__float_as_uint(biased) + unsigned(guard + before_middle - whole_bias_bits), last);
    edges[i] = biased - (whole_bias - 1);
  }
  float before[held] = {};
#pragma unroll(Taps > 0 ? Taps : 1)
  for (int tap = 0; tap < (Taps > 0 ? Taps : strip.row_taps); ++tap) {
#pragma unroll
    for (int i = 0; i < held; ++i) {
      const float pace = K == Kind::upright ? rates[i] : rates[i] * inverse(fmaf(edges[i], strip.row_bend, 1));
      const float through = tap + 1 == Taps ? 1 : saturated((edges[i]++ - lows[i]) * fabsf(pace));
      const float mean = Taps > 0 ? (guarded_means + cells[i])[tap] : guarded_means[min(cells[i] + tap, last)];
      sums[i] = fmaf(through - before[i], mean, sums[i]);
      before[i] = through;
    }
  }
}

template <Kind K>
__device__ void add_strip(const Sweep& sweep, const Ready strip, float* guarded_means, const float (&rows)[held],
                          float (&sums)[held]) {
  float* means = guarded_means + guard;
  if constexpr (K == Kind::fan) {
    take_means<K, 1>(sweep, strip, means);
  } else if (strip.side_taps == 2) {
    take_means<K, 2>(sweep, strip, means);
  } else {
    strip.side_taps == 3 ? take_means<K, 3>(sweep, strip, means) : take_means<K, 0>(sweep, strip, means);
  }
  __syncwarp();
  if (threadIdx.x < guard) (means + threadIdx.x)[strip.heights] = 0;
  __syncwarp();
  if (strip.row_taps == 2) {
    add_rows<K, 2>(strip, guarded_means, rows, sums);
  } else {
    strip.row_taps == 3 ? add_rows<K, 3>(strip, guarded_means, rows, sums)
                        : add_rows<K, 0>(strip, guarded_means, rows, sums);
  }
  __syncwarp();
}

/// A block is `blockDim.z` views by `blockDim.y` columns.
template <Kind K>
__global__ __launch_bounds__(32 * warps, 2) void gather_planes(const __grid_constant__ Sweep sweep) {
  extern __shared__ Notes notes_of_warps[];
  const int view = alike_in_warp(threadIdx.z);
  const int column = alike_in_warp(threadIdx.y);
  Notes& notes = notes_of_warps[view * blockDim.y + column];
  const int lane = int(threadIdx.x);
  const Place tile = tile_of_block({int(blockDim.z), int(blockDim.y), 32 * held});
  const Place start{tile[0] + view, tile[1] + column, tile[2]};
  if (start[0] >= sweep.to.size[0] || start[1] >= sweep.to.size[1]) return;
  const Run rows{min(32 * held, sweep.to.size[2] - start[2])};

  if (lane < guard) notes.means[lane] = 0;
  float own_rows[held];
#pragma unroll
  for (int i = 0; i < held; ++i) own_rows[i] = rows.first() + float(lane + 32 * i);
  float sums[held] = {};
  for (int first = 0; first < sweep.from.size[0]; first += 32) {
    const int source = first + lane;
    bool has_more = true;
    for (int number = 0; has_more; ++number) {
      const Crossing crossing(sweep, start, rows, source);
      const int strips = source < sweep.from.size[0] ? crossing.strips() : 0;
      const ForwardStrip strip = number < strips ? crossing.strip<K>(sweep, number) : ForwardStrip{};
      const int listed = list_for_warp(strip.heights > 0, Ready::from(strip, sweep), notes.strips);
      has_more = __any_sync(all_lanes, number + 1 < strips);
#pragma unroll 1
      for (int i = 0; i < listed; ++i) add_strip<K>(sweep, notes.strips[i], notes.means, own_rows, sums);
    }
  }
  const auto place = [&](int i) { return int2{start[1], start[2] + lane + 32 * i}; };
  add_to_output<held>(sweep, start[0], place,
                      [&](int i) { return sums[i] * sweep.length_at(sweep.to, start[0], place(i).x, place(i).y); });
}

template <Kind K>
void launch_with(const Sweep& sweep, Queue& queue) {
  const int columns = std::min(int(std::bit_floor(unsigned(sweep.to.size[1]))), warps);
  const dim3 block(32, columns, warps / columns);
  launch(queue, {tiles_of(sweep, {int(block.z), columns, 32 * held}), block, warps * int{sizeof(Notes)}},
         gather_planes<K>, sweep);
}

}  // namespace

void gather_planes(const Sweep& sweep, Queue& queue) {
  if (sweep.kind == Kind::upright) return launch_with<Kind::upright>(sweep, queue);
  if (sweep.kind == Kind::fan) return launch_with<Kind::fan>(sweep, queue);
  launch_with<Kind::general>(sweep, queue);
}

}  // namespace raymill::project::cuda
