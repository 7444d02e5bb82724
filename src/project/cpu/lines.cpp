// Level sweeps. The lanes hold a run's cells or, for a deep sweep, slices.
#include <algorithm>

#include "device/cpu/simd.hpp"
#include "project/cpu/tiles.hpp"
#include "project/links.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "project/cpu/lines.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "project/cpu/picking-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::project::cpu::HWY_NAMESPACE {
namespace {

/// Where a vector of a run's cells starts in a link's line, and its weights from there on.
class Intervals {
 public:
  HWY_INLINE Intervals(const Packed& packed, const Link& link, int cell, int cells) {
    const Floats low =
        hn::MulAdd(hn::Iota(FloatTag(), 0) + all(float(cell - cells / 2)), all(link.step), all(link.low));
    const Floats whole = hn::Floor(low);
    first = hn::Min(hn::Max(to_ints(whole) + all(link.first), all(0)), all(Packed::padding + packed.cells));
    fraction_ = low - whole;
    end_ = fraction_ + all(std::abs(link.step));
  }

  /// As `tap_weight`.
  [[nodiscard]] HWY_INLINE Floats weight(int tap) const {
    return tap == 0 ? hn::Min(end_, all(1.0F)) - fraction_ : saturated(end_ - all(float(tap)));
  }

  template <class Line>
  [[nodiscard]] HWY_INLINE Floats integral(const Line& line, Ints start, int taps) const {
    Floats sum = all(0.0F);
#pragma GCC unroll 3
    for (int tap = 0; tap < taps; ++tap) sum = hn::MulAdd(weight(tap), line[start + all(tap)], sum);
    return sum;
  }

  Ints first;

 private:
  Floats fraction_;
  Floats end_;
};

/// A ray crosses a plane at 45 degrees or less, so that a vector's cells lie near each other and each takes three taps.
template <int Taps>
HWY_INLINE void add_to_cells(const Packed packed, const Link link, int cells, float* HWY_RESTRICT sums) {
  const float* line = packed.line(link.line);
  for (int cell = 0; cell < cells; cell += lanes) {
    const Intervals intervals(packed, link, cell, cells);
    const int least = hn::GetLane(link.step > 0 ? intervals.first : hn::Reverse(IntTag(), intervals.first));
    using Line = std::conditional_t<(lanes > 1), Nearby, Anywhere>;
    const Floats sum = intervals.integral(Line(line + least), intervals.first - all(least), Taps);
    hn::Store(hn::MulAdd(sum, all(link.weight), hn::Load(FloatTag(), sums + cell)), FloatTag(), sums + cell);
  }
}

constexpr int deep_run = 64;

template <int Taps>
HWY_INLINE void add_to_slices(const Packed packed, const Link link, int cells, float* HWY_RESTRICT sums) {
  alignas(64) std::array<std::int32_t, deep_run> starts;
  alignas(64) std::array<std::array<float, deep_run>, Taps> weights;
  for (int cell = 0; cell < cells; cell += lanes) {
    const Intervals intervals(packed, link, cell, cells);
    hn::Store(hn::ShiftLeft<hwy::FloorLog2(lanes)>(intervals.first), IntTag(), &starts[cell]);
    RM_UNROLL
    for (int tap = 0; tap < Taps; ++tap)
      hn::Store(intervals.weight(tap) * all(link.weight), FloatTag(), &weights[tap][cell]);
  }
  const float* line = packed.line(link.line);
#pragma GCC unroll 4
  for (int cell = 0; cell < cells; ++cell) {
    Floats sum = hn::Load(FloatTag(), sums + cell * lanes);
    RM_UNROLL
    for (int tap = 0; tap < Taps; ++tap)
      sum = hn::MulAdd(hn::Load(FloatTag(), line + starts[cell] + tap * lanes), all(weights[tap][cell]), sum);
    hn::Store(sum, FloatTag(), sums + cell * lanes);
  }
}

Place tile_size(const Sweep& sweep) { return sweep.packed.lanes > 1 ? Place{8, deep_run, lanes} : Place{16, 256, 1}; }

/// Sources come one at a time, and each serves all the tile's runs while it is in the cache. The shared formulas are
/// built into each set's own code, with its rounding and multiply-add instructions.
HWY_FLATTEN void gather(const Sweep& sweep, const Place& tile, float* sums) {
  const Place size = tile_size(sweep);
  const Place strides{size[1] * size[2], size[2], 1};
  const int runs = std::min(size[0], sweep.to.size[0] - tile[0]);
  const int cells = std::min(size[1], sweep.to.size[1] - tile[1]);
  for (int source = 0; source < sweep.from.size[0]; ++source) {
    for (int run = 0; run < runs; ++run) {
      const Link link = link_of(sweep, {tile[0] + run, tile[1] + cells / 2, tile[2]}, source);
      if (!link.reaches(sweep.packed, cells)) continue;
      float* own = sums + run * strides[0];
      const bool is_narrow = std::abs(link.step) <= 1;
      if (sweep.packed.lanes == 1) {
        is_narrow ? add_to_cells<2>(sweep.packed, link, cells, own) : add_to_cells<3>(sweep.packed, link, cells, own);
      } else {
        is_narrow ? add_to_slices<2>(sweep.packed, link, cells, own) : add_to_slices<3>(sweep.packed, link, cells, own);
      }
    }
  }
  add_sums(sweep, tile, size, sums, strides);
}

}  // namespace
}  // namespace raymill::project::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::project::cpu {

HWY_EXPORT(tile_size);
HWY_EXPORT(gather);

Place line_tile_size(const Sweep& sweep) { return HWY_DYNAMIC_DISPATCH(tile_size)(sweep); }

void gather_lines(const Sweep& sweep, const Place& tile, float* scratch) {
  HWY_DYNAMIC_DISPATCH(gather)(sweep, tile, scratch);
}

}  // namespace raymill::project::cpu
#endif
