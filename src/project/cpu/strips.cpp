// Sweeps by strips, with heights or rows in the lanes.
#include "project/strips.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "device/cpu/simd.hpp"
#include "project/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "project/cpu/strips.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "project/cpu/picking-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::project::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag(), from); }
HWY_INLINE void add_to(float* sums, Floats values) { hn::StoreU(load(sums) + values, FloatTag(), sums); }

/// Lanes beyond the run repeat its last.
HWY_INLINE Floats places_from(int cell, Run run) {
  return hn::Min(hn::Iota(FloatTag(), 0) + all(run.first() + float(cell)), all(run.last()));
}

/// Calls `visit(line, shares)` for the lines from `start` to `end` that a vector of a strip's heights meets.
template <Kind K, class Visitor>
HWY_INLINE void for_each_line(const Sides& sides, int cell, Run heights, float start, float end, const Visitor& visit) {
  if constexpr (K == Kind::fan) return visit(0, all(1.0F));
  const float bottom = K == Kind::general ? heights.first() + float(cell) : 0;
  const float top = K == Kind::general ? lesser(bottom + lanes - 1, heights.last()) : 0;
  const Floats places = K == Kind::general ? places_from(cell, heights) : all(0.0F);
  const Floats low = hn::MulAdd(places, all(sides.slope), all(sides.low));
  const Floats per_width = all(1.0F) / hn::MulAdd(places, all(sides.growth), all(sides.width));
  const auto first = int(std::clamp(floorf(sides.least(bottom, top)), start, end));
  const auto last = int(std::clamp(ceilf(sides.most(bottom, top)), start, end)) - 1;
  Floats before = saturated((all(float(first)) - low) * per_width);
  for (int line = first; line <= last; ++line) {
    const Floats through = saturated((all(float(line + 1)) - low) * per_width);
    visit(line, through - before);
    before = through;
  }
}

/// Sums a line of `count` cells between zeros, from `first` on in each lane. `through(tap)` is the total of the weights
/// up to that tap. `Taps` is 0 for any number, and otherwise says that the lanes lie close together, in order.
template <int Taps, class Through>
HWY_INLINE Floats weighted_sum(const float* line, int count, Ints first, int taps, const Through& through) {
  const auto sum_over = [&](const auto& cells, const auto& index) HWY_ATTR {
    Floats sum = all(0.0F);
    Floats before = all(0.0F);
#pragma GCC unroll 3
    for (int tap = 0; tap < (Taps > 0 ? Taps : taps); ++tap) {
      const Floats weight = through(tap);
      sum = hn::MulAdd(weight - before, cells[index(tap)], sum);
      before = weight;
    }
    return sum;
  };
  if constexpr (Taps == 0) {
    return sum_over(Anywhere(line), [&](int tap) HWY_ATTR { return hn::Min(first + all(tap), all(count)); });
  } else {
    const int least = hn::GetLane(hn::Min(first, hn::Reverse(IntTag(), first)));
    return sum_over(Nearby(line + least), [&](int tap) HWY_ATTR { return first + all(tap - least); });
  }
}

/// Calls `work` with the `Taps` that suit intervals of up to this length.
template <class Work>
HWY_INLINE void with_taps(float length, const Work& work) {
  if (length <= 1) return work(std::integral_constant<int, 2>());
  if (length <= 2 && float(lanes - 1) * length + 4.01F <= Nearby::cells) return work(std::integral_constant<int, 3>());
  work(std::integral_constant<int, 0>());
}

template <Kind K>
HWY_INLINE void add_to_rows(const Sweep& sweep, const ForwardStrip strip, Run rows, float* HWY_RESTRICT sums) {
  const Run heights{strip.heights};
  const Index pitch = sweep.packed.pitch();
  const auto [start, end] = std::array{float(-strip.line), float(sweep.from.size[1] - strip.line)};
  alignas(64) std::array<float, lanes + ForwardStrip::most_heights + Nearby::cells> memory;
  float* means = memory.data() + lanes;
  // The heights of an upright strip all have the same shares.
  const int alike = K == Kind::general ? lanes : heights.count;
  for (int first = 0; first < heights.count; first += alike) {
    bool is_begun = false;
    for_each_line<K>(strip.sides, first, heights, start, end, [&](int line, Floats shares) HWY_ATTR {
      const float* values = strip.cells + (strip.line + line) * pitch;
      for (int cell = first; cell < first + alike; cell += lanes) {
        hwy::Prefetch(values + cell + sweep.from.size[1] * pitch);  // The next plane.
        const Floats before = is_begun ? load(means + cell) : all(0.0F);
        hn::StoreU(hn::MulAdd(shares, load(values + cell), before), FloatTag(), means + cell);
      }
      is_begun = true;
    });
    if (!is_begun) std::fill_n(means + first, alike, 0);
  }
  means[-1] = 0;
  std::fill_n(means + heights.count, Nearby::cells, 0);

  const int taps = taps_for(strip.tallest, heights.count);
  with_taps(strip.tallest, [&](auto known) HWY_ATTR {
    for (int cell = 0; cell < rows.count; cell += lanes) {
      const Floats row = places_from(cell, rows) + all(strip.to_lower_edge());
      const Floats rate =
          K == Kind::upright ? all(strip.row.rate) : hn::NegMulAdd(row, all(strip.row.bend), all(strip.row.rate));
      const Floats low = (row - all(strip.row.start)) * (all(1.0F) / rate);
      const Floats whole = hn::Floor(hn::Min(hn::Max(low, all(heights.first() - 1)), all(heights.end())));
      const auto through = [&](int tap) HWY_ATTR {
        if (tap + 1 == known) return all(1.0F);
        const Floats edge = whole + all(float(tap + 1));
        const Floats share = (edge - low) * hn::Abs(rate);
        return saturated(K == Kind::upright ? share : share / hn::MulAdd(edge, all(strip.row.bend), all(1.0F)));
      };
      add_to(sums + cell,
             weighted_sum<known>(means, heights.count, to_ints(whole) + all(heights.before()), taps, through));
    }
  });
}

template <Kind K>
HWY_INLINE void add_to_patch(const Sweep& sweep, const BackStrip strip, const Patch& patch, float* HWY_RESTRICT sums) {
  const int count = sweep.packed.cells;
  const int taps = taps_for(strip.most_rows, count);
  const auto [corner, lines, heights] = patch;
  with_taps(strip.most_rows, [&, lines = lines, heights = heights](auto known) HWY_ATTR {
    for (int cell = 0; cell < heights.count; cell += lanes) {
      const Floats places = places_from(cell, heights);
      Floats low = hn::MulAdd(places, all(strip.row.rate), all(strip.row.start));
      Floats length = all(fabsf(strip.row.steepness()));
      if constexpr (K != Kind::upright) {
        const Floats divisor = hn::MulAdd(places, all(strip.row.bend), all(1.0F));
        low = low / divisor;
        length = length / (divisor * (divisor + all(strip.divisor_step())));
      }
      const Floats whole =
          hn::Floor(hn::Min(hn::Max(low, all(float(-1 - strip.origin))), all(float(count - strip.origin))));
      const Floats values =
          weighted_sum<known>(strip.cells, count, to_ints(whole) + all(strip.origin), taps, [&](int tap) HWY_ATTR {
            return tap + 1 == known ? length : hn::Min(whole - low + all(float(tap + 1)), length);
          });
      for_each_line<K>(strip.sides, cell, heights, lines.first(), lines.end(), [&](int line, Floats shares) HWY_ATTR {
        add_to(sums + (line + lines.before()) * strip_run + cell, shares * values);
      });
    }
  });
}

/// Places all the columns' strips before it adds any, so that their long chains of arithmetic overlap.
template <Kind K>
HWY_INLINE void add_plane(const Sweep& sweep, const Place& start, int columns, Run rows, int source, float* sums) {
  std::array<ForwardStrip, strip_tile_width> strips;
  for (int number = 0, most = 1; number < most; ++number) {
    for (int column = 0; column < columns; ++column) {
      const Crossing crossing(sweep, {start[0], start[1] + column, start[2]}, rows, source);
      strips[column] = number < crossing.strips() ? crossing.strip<K>(sweep, number) : ForwardStrip{};
      most = std::max(most, crossing.strips());
    }
    for (int column = 0; column < columns; ++column) {
      if (strips[column].heights > 0) add_to_rows<K>(sweep, strips[column], rows, sums + column * strip_run);
    }
  }
}

template <Kind K>
HWY_INLINE void add_view(const Sweep& sweep, const Patch& patch, int source, float* sums) {
  const Band band(sweep, patch, source);
  for (int number = 0; number < band.strips(); ++number) {
    const BackStrip strip = band.strip<K>(sweep, patch, number);
    if (strip.is_seen) add_to_patch<K>(sweep, strip, patch, sums);
  }
}

/// Sources come one at a time, and each serves the whole tile while it is in the cache.
template <Kind K>
void gather_tile(const Sweep& sweep, const Place& tile, float* sums) {
  const Place size = strip_tile_size(sweep);
  const Place strides{size[1] * size[2], size[2], 1};
  const auto held = [&](int axis) { return std::min(size[axis], sweep.to.size[axis] - tile[axis]); };
  for (int source = 0; source < sweep.from.size[0]; ++source) {
    for (int outer = 0; outer < held(0); ++outer) {
      const Place start{tile[0] + outer, tile[1], tile[2]};
      if (sweep.direction == Direction::forward) {
        add_plane<K>(sweep, start, held(1), {held(2)}, source, sums + outer * strides[0]);
      } else {
        add_view<K>(sweep, {start, {held(1)}, {held(2)}}, source, sums + outer * strides[0]);
      }
    }
  }
  add_sums(sweep, tile, size, sums, strides);
}

// The shared formulas are built into each set's own code, with its rounding and multiply-add instructions.
HWY_FLATTEN void gather(const Sweep& sweep, const Place& tile, float* sums) {
  if (sweep.kind == Kind::upright) return gather_tile<Kind::upright>(sweep, tile, sums);
  if (sweep.kind == Kind::fan) return gather_tile<Kind::fan>(sweep, tile, sums);
  gather_tile<Kind::general>(sweep, tile, sums);
}

}  // namespace
}  // namespace raymill::project::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::project::cpu {

HWY_EXPORT(gather);

void gather_strips(const Sweep& sweep, const Place& tile, float* scratch) {
  HWY_DYNAMIC_DISPATCH(gather)(sweep, tile, scratch);
}

}  // namespace raymill::project::cpu
#endif
