// Level and upright sweeps. The lanes hold a run's cells or, for a deep level sweep, slices.
#include <algorithm>
#include <optional>
#include <span>

#include "device/cpu/simd.hpp"
#include "project/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "project/cpu/lines.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "project/cpu/picking-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::project::cpu::HWY_NAMESPACE {
namespace {

/// Where a vector of a run's cells starts in a link's lines, and its weights from there on.
class Intervals {
 public:
  template <int Lines>
  HWY_INLINE Intervals(const Packed& packed, const Link<Lines>& link, int cell, int cells) {
    const Floats low =
        hn::MulAdd(hn::Iota(FloatTag(), 0) + all(float(cell - cells / 2)), all(link.step), all(link.low));
    const Floats whole = hn::Floor(low);
    first = hn::Min(hn::Max(to_ints(whole) + all(link.first), all(0)), all(packed.padding + packed.cells));
    fraction_ = low - whole;
    end_ = fraction_ + all(std::abs(link.step));
  }

  /// As `tap_weight`.
  [[nodiscard]] HWY_INLINE Floats weight(int tap) const {
    return tap == 0 ? hn::Min(end_, all(1.0F)) - fraction_ : saturated(end_ - all(float(tap)));
  }

  template <class Line>
  [[nodiscard]] HWY_INLINE Floats integral(const Line& line, Ints start, int taps, Floats sum) const {
#pragma GCC unroll 3
    for (int tap = 0; tap < taps; ++tap) sum = hn::MulAdd(weight(tap), line[start + all(tap)], sum);
    return sum;
  }

  Ints first;

 private:
  Floats fraction_;
  Floats end_;
};

template <int Taps, int Lines>
HWY_INLINE void add_nearby(const Packed packed, const Link<Lines> link, int cells, float* HWY_RESTRICT sums) {
  const float* line = packed.line(link.line);
  for (int cell = 0; cell < cells; cell += lanes) {
    const Intervals intervals(packed, link, cell, cells);
    const int least = hn::GetLane(link.step > 0 ? intervals.first : hn::Reverse(IntTag(), intervals.first));
    Nearby values(line + least);
    values.scale(all(link.weights[0]));
    RM_UNROLL
    for (int i = 1; i < Lines; ++i) {
      if (link.weights[i] > 0) values.add(Nearby(line + least + i * packed.pitch()), all(link.weights[i]));
    }
    const Floats sum = intervals.integral(values, intervals.first - all(least), Taps, hn::Zero(FloatTag()));
    hn::Store(sum + hn::Load(FloatTag(), sums + cell), FloatTag(), sums + cell);
  }
}

template <int Lines>
void add_to_cells(const Packed& packed, const Link<Lines>& link, int cells, float* sums) {
  const float width = std::abs(link.step);
  if (width <= 1) return add_nearby<2>(packed, link, cells, sums);
  if (width <= 2 && float(lanes - 1) * width + 3.01F <= Nearby::cells) return add_nearby<3>(packed, link, cells, sums);
  for (int i = 0; i < Lines && link.weights[i] > 0; ++i) {
    for (int cell = 0; cell < cells; cell += lanes) {
      const Intervals intervals(packed, link, cell, cells);
      const Floats sum =
          intervals.integral(Anywhere(packed.line(link.line + i)), intervals.first, int(width) + 2, all(0.0F));
      hn::Store(hn::MulAdd(sum, all(link.weights[i]), hn::Load(FloatTag(), sums + cell)), FloatTag(), sums + cell);
    }
  }
}

constexpr int deep_run = 64;

template <int Taps>
HWY_INLINE void add_to_slices(const Packed packed, const Link<1> link, int cells, float* HWY_RESTRICT sums) {
  alignas(64) std::array<std::int32_t, deep_run> starts;
  alignas(64) std::array<std::array<float, deep_run>, Taps> weights;
  for (int cell = 0; cell < cells; cell += lanes) {
    const Intervals intervals(packed, link, cell, cells);
    hn::Store(hn::ShiftLeft<hwy::FloorLog2(lanes)>(intervals.first), IntTag(), &starts[cell]);
    RM_UNROLL
    for (int tap = 0; tap < Taps; ++tap)
      hn::Store(intervals.weight(tap) * all(link.weights[0]), FloatTag(), &weights[tap][cell]);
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

Place tile_size(const Sweep& sweep) {
  if (sweep.kind == Kind::upright) return {4, 8, 256};
  return sweep.packed.lanes > 1 ? Place{8, deep_run, lanes} : Place{16, 256, 1};
}

/// Sources come one at a time, and each serves all the tile's runs while it is in the cache.
template <class Links>
void gather_tile(const Sweep& sweep, const Place& tile, float* sums) {
  constexpr bool level = Links::axis == 1;
  const Place size = tile_size(sweep);
  const auto held = [&](int axis) { return std::min(size[axis], sweep.to.size[axis] - tile[axis]); };
  const Place strides{size[1] * size[2], size[2], 1};
  const int cells = held(Links::axis);

  struct Run {
    std::optional<Links> links;
    float* sums;
  };
  std::array<Run, 32> runs;
  const Place anchor = middle_of_run<Links>(sweep, tile, cells);
  int count = 0;
  for (int outer = 0; outer < held(0); ++outer) {
    for (int middle = 0; middle < (level ? 1 : held(1)); ++middle) {
      runs[count++] = {Links(sweep, anchor, {anchor[0] + outer, anchor[1] + middle, anchor[2]}),
                       sums + outer * strides[0] + middle * strides[1]};
    }
  }

  for (int source = 0; source < sweep.from.size[0]; ++source) {
    const typename Links::Common common = Links::common(sweep, anchor, source);
    for (const Run& run : std::span(runs).first(count)) {
      const typename Links::Bundle bundle = run.links->bundle(sweep, source, common);
      for (int number = 0; number < bundle.count; ++number) {
        const Link<Links::lines> link = run.links->link(sweep, bundle, number);
        if (!link.reaches(sweep.packed, cells)) continue;
        if (sweep.packed.lanes == 1) {
          add_to_cells(sweep.packed, link, cells, run.sums);
        } else if constexpr (level) {
          std::abs(link.step) <= 1 ? add_to_slices<2>(sweep.packed, link, cells, run.sums)
                                   : add_to_slices<3>(sweep.packed, link, cells, run.sums);
        }
      }
    }
  }
  add_sums(sweep, tile, size, sums, strides);
}

// The shared formulas are built into each set's own code, with its rounding and multiply-add instructions.
HWY_FLATTEN void gather(const Sweep& sweep, const Place& tile, float* sums) {
  if (sweep.kind == Kind::level) return gather_tile<LevelLinks>(sweep, tile, sums);
  if (sweep.direction == Direction::forward) return gather_tile<ForwardLinks>(sweep, tile, sums);
  gather_tile<BackLinks>(sweep, tile, sums);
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
