// A run's middle is placed in float64. Its voxels fall within a short window of a few lines, so float32 places them
// from there, and shuffles pick their samples. Runs that spread further are placed in float64 and gathered.
#include "cone/cpu/tile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "cone/cpu/shadow.hpp"
#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cone/cpu/tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include "cone/cpu/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

constexpr int most_runs = tile_voxels / width;
constexpr int strip_floats = strip_runs * width;

/// Each run's window, and its middle's place and change from lane to lane within that.
struct Runs {
  template <class T>
  using Each = std::array<T, most_runs>;

  alignas(64) Each<std::int32_t> window;
  alignas(64) Each<float> along, along_step;
  alignas(64) Each<float> across, across_step;
  alignas(64) Each<float> weight, w_step;
  alignas(64) Each<float> next_weight;  ///< Upright runs have a weight for each of two lines, and no `across`.
};

class Tile {
 public:
  Tile(const TileWork& work, const Box& box)
      : work_(work),
        box_(box),
        layers_(int(box[work.arrangement.layers].size())),
        strips_each_(int(ceil_div(box[work.arrangement.lanes].size(), width))),
        count_(layers_ * strips_each_ * strip_runs) {
    std::fill_n(sums_.begin(), count_ * width, 0.0F);
  }

  [[nodiscard]] Shadow shadow_on(Index view) const {
    return shadow_of(work_.matrices[view], work_, {box_[0].begin, box_[1].begin, box_[2].begin},
                     {layers_, strip_runs, strips_each_ * width}, width);
  }

  void add(const Shadow& shadow, const float* view) {
    if (shadow.places.size() == 0 || shadow.lines.size() == 0) return;
    const double window = (2 * shadow.reach_along + 2) / width;
    const double lines = std::min(std::ceil(2 * shadow.reach_across) + 2, double(work_.views.values.rows));
    if (!shadow.clear_of_source || window > widest_window || lines * window > most_windowed_vectors) {
      return gather(shadow, view);
    }
    with_power_of_two<widest_window>(window <= 1   ? 1
                                     : window <= 2 ? 2
                                                   : 4,
                                     [&](auto vectors) {
                                       if (shadow.upright && lines > 1) return add_upright<vectors>(shadow, view);
                                       // Fan beams and slight leans get loops of a fixed length.
                                       if (lines == 1)
                                         return add_leaning<vectors>(shadow, view, std::integral_constant<int, 1>());
                                       if (lines == 3)
                                         return add_leaning<vectors>(shadow, view, std::integral_constant<int, 3>());
                                       add_leaning<vectors>(shadow, view, int(lines));
                                     });
  }

  void write() {
    const Arrangement& axes = work_.arrangement;
    const View3<float>& voxels = work_.slab.voxels;
    const Shape strides{voxels.frame_stride, voxels.row_stride, 1};
    float* corner = &voxels(box_[0].begin - work_.slab.slices.begin, box_[1].begin, box_[2].begin);
    for (int strip = 0; strip < layers_ * strips_each_; ++strip) {
      const Index lane = strip % strips_each_ * width;
      const Index lanes = std::min<Index>(width, box_[axes.lanes].size() - lane);
      float* first = corner + strip / strips_each_ * strides[axes.layers] + lane * strides[axes.lanes];
      const float* sums = &sums_[strip * strip_floats];
      if (axes.lanes == 2) {
        write_rows(sums, width, {first, 1, box_[axes.runs].size(), lanes, 0, strides[axes.runs]});
        continue;
      }
      alignas(64) std::array<float, strip_floats> turned;
      std::array<float*, width> rows;
      for (int i = 0; i < width; ++i) rows[i] = &turned[i * strip_runs];
      lanes_to_rows(sums, strip_runs, rows);
      write_rows(turned.data(), strip_runs, {first, 1, lanes, box_[2].size(), 0, strides[axes.lanes]});
    }
  }

 private:
  HWY_INLINE void write_rows(const float* sums, Index stride, const View3<float>& target) const {
    for (Index row = 0; row < target.rows; ++row, sums += stride) {
      float* voxels = target.row(0, row);
      const auto put = [&](auto d, Index x) HWY_ATTR {
        hn::StoreU(hn::Load(d, sums + x) + (work_.overwrite ? hn::Zero(d) : hn::LoadU(d, voxels + x)), d, voxels + x);
      };
      Index x = 0;
      for (; x + width <= target.columns; x += width) put(wide, x);
      for (; x < target.columns; ++x) put(hn::CappedTag<float, 1>(), x);
    }
  }

  /// Calls `visit(layer, first lane, first run of the tile)` for each strip.
  template <class Visitor>
  HWY_INLINE void for_each_strip(const Visitor& visit) const {
    for (int layer = 0, first = 0; layer < layers_; ++layer) {
      for (int strip = 0; strip < strips_each_; ++strip, first += strip_runs) visit(layer, strip * width, first);
    }
  }

  /// A window that misses its line moves into the zeros beside it. Lines that the view lacks are left out instead:
  /// the nearest that it has are too far off to get any weight.
  template <bool Upright>
  HWY_INLINE void place_runs(const Shadow shadow, int lines) {
    const View3<float> view = work_.views.values;
    const auto iota = hn::Iota(precise, 0);
    for_each_strip([&](int layer, int lane, int first) HWY_ATTR {
      RM_UNROLL
      for (int run = 0; run < strip_runs; run += precise_width) {
        const auto middle = [&](const Affine& value) HWY_ATTR {
          return hn::MulAdd(iota + all(run), all(value.per_run), all(value.at(layer, 0, lane + half_run)));
        };
        const auto keep = [&](Precise value, auto& each)
                              HWY_ATTR { hn::Store(hn::DemoteTo(narrow, value), narrow, &each[first + run]); };
        const auto over_w = all(1) / middle(shadow.w);
        const auto along = middle(shadow.along) * over_w;
        const auto across = middle(shadow.across) * over_w;
        const auto place = hn::Floor(along - all(shadow.reach_along));
        const auto line = clamped(hn::Floor(across - all(shadow.reach_across)), 0, double(view.rows - lines));
        const auto window = hn::MulAdd(line, all(double(view.row_stride)),
                                       clamped(place, -widest_window * width, double(view.columns)));
        hn::Store(hn::DemoteTo(narrow_int, window), narrow_int, &runs_.window[first + run]);
        keep(along - place, runs_.along);
        keep(hn::NegMulAdd(along, all(shadow.w.per_lane), all(shadow.along.per_lane)) * over_w, runs_.along_step);
        if constexpr (Upright) {
          keep(tent(across - line) * over_w * over_w, runs_.weight);
          keep(tent(across - line - all(1)) * over_w * over_w, runs_.next_weight);
        } else {
          keep(across - line, runs_.across);
          keep(hn::NegMulAdd(across, all(shadow.w.per_lane), all(shadow.across.per_lane)) * over_w, runs_.across_step);
          keep(over_w * over_w, runs_.weight);
          keep(all(shadow.w.per_lane) * over_w, runs_.w_step);
        }
      }
    });
  }

  /// All of a run's voxels blend the same two lines alike, so the windows are blended first.
  template <int Vectors>
  HWY_NOINLINE HWY_FLATTEN void add_upright(const Shadow& shadow, const float* view) {
    place_runs<true>(shadow, 2);
    const float* next_lines = view + work_.views.values.row_stride;
    const auto lanes = hn::Iota(wide, -half_run);
    for (int run = 0, count = count_; run < count; ++run) {
      const Index start = runs_.window[run];
      const auto weight = hn::Set(wide, runs_.weight[run]);
      const auto next_weight = hn::Set(wide, runs_.next_weight[run]);
      Window<Vectors> window;
      RM_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        window[i] = hn::MulAdd(hn::LoadU(wide, view + start + i * width), weight,
                               hn::LoadU(wide, next_lines + start + i * width) * next_weight);
      }
      const Picks picks(hn::MulAdd(lanes, hn::Set(wide, runs_.along_step[run]), hn::Set(wide, runs_.along[run])));
      hn::Store(hn::Load(wide, &sums_[run * width]) + picks.from<Vectors>(window), wide, &sums_[run * width]);
    }
  }

  template <int Vectors, class Count>
  HWY_NOINLINE HWY_FLATTEN void add_leaning(const Shadow& shadow, const float* view, Count line_count) {
    const int lines = line_count;
    place_runs<false>(shadow, lines);
    const Index stride = work_.views.values.row_stride;
    const auto lanes = hn::Iota(wide, -half_run);
    const auto one = hn::Set(wide, 1);
    for (int run = 0, count = count_; run < count; ++run) {
      const auto of_run = [&](const auto& each) HWY_ATTR { return hn::Set(wide, each[run]); };
      const auto nearer = one / hn::MulAdd(lanes, of_run(runs_.w_step), one);
      const auto steps = lanes * nearer;
      const Picks picks(hn::MulAdd(steps, of_run(runs_.along_step), of_run(runs_.along)));
      auto across = hn::MulAdd(steps, of_run(runs_.across_step), of_run(runs_.across));
      const float* start = view + runs_.window[run];
      auto sample = picks.from<Vectors>(start) * tent(across);
#pragma GCC unroll 2
      for (int line = 1; line < lines; ++line) {
        across -= one;
        sample = hn::MulAdd(picks.from<Vectors>(start + line * stride), tent(across), sample);
      }
      float* sum = &sums_[run * width];
      hn::Store(hn::MulAdd(sample, nearer * nearer * of_run(runs_.weight), hn::Load(wide, sum)), wide, sum);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void gather(const Shadow shadow, const float* view) {
    const Gatherer gatherer(view, work_.views.values);
    const auto iota = hn::Iota(precise, 0);
    for_each_strip([&](int layer, int first_lane, int first) HWY_ATTR {
      for (int run = 0; run < strip_runs; ++run) {
        RM_UNROLL
        for (int lane = 0; lane < width; lane += precise_width) {
          const auto of = [&](const Affine& value) HWY_ATTR {
            return hn::MulAdd(iota + all(lane), all(value.per_lane), all(value.at(layer, run, first_lane)));
          };
          float* sum = &sums_[(first + run) * width + lane];
          hn::Store(hn::Load(narrow, sum) + gatherer.share(of(shadow.along), of(shadow.across), of(shadow.w)), narrow,
                    sum);
        }
      }
    });
  }

  const TileWork& work_;
  Box box_;
  int layers_;
  int strips_each_;
  int count_;  ///< Of runs.
  alignas(64) std::array<float, tile_voxels> sums_;
  Runs runs_;
};

/// Fetches the next view's shadow meanwhile, unless it is so large that it would evict the sums.
HWY_INLINE void prefetch(const Shadow& shadow, const View3<float>& views, Index view) {
  if (shadow.lines.size() * shadow.places.size() > tile_voxels) return;
  for (Index line = shadow.lines.begin; line < shadow.lines.end; ++line) {
    const float* values = views.row(view, line);
    for (Index place = shadow.places.begin & -most_lanes; place < shadow.places.end + most_lanes; place += most_lanes) {
      __builtin_prefetch(values + place);
    }
  }
}

void add_tile(const TileWork& work, const Box& box) {
  Tile tile(work, box);
  Shadow next = tile.shadow_on(0);
  for (Index view = 0; view < work.views.values.frames; ++view) {
    const Shadow shadow = next;
    if (view + 1 < work.views.values.frames) {
      next = tile.shadow_on(view + 1);
      prefetch(next, work.views.values, view + 1);
    }
    tile.add(shadow, work.views.values.row(view, 0));
  }
  tile.write();
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(add_tile);

void backproject_tile(const TileWork& work, const Box& tile) { HWY_DYNAMIC_DISPATCH(add_tile)(work, tile); }

}  // namespace raymill::cpu
#endif
