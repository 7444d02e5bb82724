#include <array>
#include <cstring>

#include "correct/stripes/by_sorting.hpp"
#include "correct/stripes/cpu/backend.hpp"
#include "device/cpu/lanes.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "correct/stripes/cpu/lines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

#include "correct/vectors-inl.hpp"

using Vector = hn::Vec<decltype(wide)>;

/// Takes `leaving` out of a sorted window and puts `entering` in, in every lane. The window ends with an infinity.
HWY_INLINE void slide(Vector* window, int size, Vector leaving, Vector entering) {
  auto below = hn::Set(wide, -INFINITY);
  auto here = window[0];
  _Pragma("GCC unroll 4") for (int i = 0; i < size; ++i) {
    const auto above = window[i + 1];
    const auto kept = hn::IfThenElse(here < leaving, here, above);
    window[i] = hn::Max(below, hn::Min(kept, entering));
    below = kept;
    here = above;
  }
}

/// For the 32 places from `first` in one sinogram, which are within the lines' pitch.
void slide_medians(const Lines& lines, Index first_line, Index first, int window, const Lines& medians) {
  constexpr int lines_ahead = 6;  // The processor does not foresee strides this long.
  const auto infinity = hn::Set(wide, INFINITY);
  std::array<std::array<Vector, widest_stripe_window + 1>, 32 / width> windows;
  for (auto& sorted : windows) std::fill_n(sorted.begin(), window + 1, infinity);
  const auto at = [&](int column) { return lines[first_line + mirrored(column, lines.columns)] + first; };
  const int half = window / 2;
  for (int column = -2 * half; column < lines.columns; ++column) {
    const float* entering = at(column + half);
    const float* leaving = column > 0 ? at(column - half - 1) : nullptr;
    for (const int offset : {0, 16}) {
      __builtin_prefetch(at(column + half + lines_ahead) + offset);
      __builtin_prefetch(medians[first_line + std::clamp(column + lines_ahead, 0, lines.columns - 1)] + first + offset,
                         1);
    }
    for (Index i = 0; i < 32 / width; ++i) {
      slide(windows[i].data(), window, leaving != nullptr ? hn::Load(wide, leaving + i * width) : infinity,
            hn::Load(wide, entering + i * width));
      if (column >= 0) hn::Store(windows[i][half], wide, medians[first_line + column] + first + i * width);
    }
  }
}

/// Adds up `term(tag, i)` for i in `places`.
template <class Term>
HWY_INLINE float sum_over(Range places, const Term& term) {
  auto sums = hn::Zero(wide);
  Index i = places.begin;
  for (; i + width <= places.end; i += width) sums += term(wide, i);
  float sum = hn::GetLane(hn::SumOfLanes(wide, sums));
  for (; i < places.end; ++i) sum += hn::GetLane(term(hn::CappedTag<float, 1>(), i));
  return sum;
}

float sum_line(const float* line, Range places) {
  return sum_over(places, [&](auto d, Index i) HWY_ATTR { return hn::LoadU(d, line + i); });
}

float roughness_of(const float* line, int length) {
  const int head = std::min(roughness_views / 2, length);
  const int tail = std::max(head, length - roughness_views / 2);
  float sum = sum_over({head, tail}, [&](auto d, Index view) HWY_ATTR {
    const auto own = hn::LoadU(d, line + view);
    auto differences = hn::Zero(d);
    RM_UNROLL
    for (int i = 0; i < roughness_views; ++i) differences += own - hn::LoadU(d, line + view + i - roughness_views / 2);
    return hn::Abs(differences);
  });
  for (int view = 0; view < head; ++view) sum += roughness_at(line, length, view);
  for (int view = tail; view < length; ++view) sum += roughness_at(line, length, view);
  return sum;
}

void mix_line(const Mix mix, Index length, float* line) {
  for_each_vector(length, [&](auto d, Index i) HWY_ATTR {
    const auto rest = hn::MulAdd(hn::Set(d, mix.second_weight), hn::LoadU(d, mix.second + i), hn::Set(d, mix.offset));
    hn::StoreU(hn::MulAdd(hn::Set(d, mix.first_weight), hn::LoadU(d, mix.first + i), rest), d, line + i);
  });
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(slide_medians);
HWY_EXPORT(sum_line);
HWY_EXPORT(roughness_of);
HWY_EXPORT(mix_line);

namespace {

constexpr Index lines_per_task = 16;

/// A vector's worth of places in a run of columns: as projections' rows, and as lines.
template <class Sample>
struct Tile {
  static constexpr Index most_columns = 256;

  std::array<Sample*, most_lanes> rows{};  ///< Null past the last view.
  Index columns = 0;
  float* first_line = nullptr;
};

template <class Sample, class Visitor>
void for_each_tile(View3<Sample> projections, const int* order, const Lines& lines, const Visitor& visit) {
  constexpr Index places_per_task = 256;
  const Index lanes = lane_count();
  const Index across = ceil_div(lines.columns, Tile<Sample>::most_columns);
  const Index along = ceil_div(lines.length, places_per_task);
  for_each_item(lines.sinograms * across * along, [&](Index item) {
    const Index row = item / (across * along);
    const Index column = item / along % across * Tile<Sample>::most_columns;
    const Index first = item % along * places_per_task;
    for (Index place = first; place < std::min<Index>(first + places_per_task, lines.length); place += lanes) {
      Tile<Sample> tile{.columns = std::min(Tile<Sample>::most_columns, lines.columns - column),
                        .first_line = lines[row * lines.columns + column] + place};
      for (Index i = 0; i < std::min(lanes, lines.length - place); ++i) {
        tile.rows[i] = &projections(order[place + i], row, column);
      }
      visit(tile, lanes);
    }
  });
}

/// Copies `count` vectors of `lanes` floats.
void copy_vectors(const float* from, Index from_pitch, float* to, Index to_pitch, Index count, Index lanes) {
  with_power_of_two<most_lanes>(int(lanes), [&](auto size) {
    for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_pitch, from + i * from_pitch, size * sizeof(float));
  });
}

struct Operations final : LineOperations, ProfileWork {
  void gather(View3<const float> projections, const int* order, const Lines& lines, Queue& /*queue*/) const override {
    for_each_tile(projections, order, lines, [&](const Tile<const float>& tile, Index lanes) {
      alignas(64) std::array<float, Tile<float>::most_columns * most_lanes> turned;
      rows_to_lanes(std::span(tile.rows).first(lanes), tile.columns, turned.data());
      copy_vectors(turned.data(), lanes, tile.first_line, lines.pitch, tile.columns, lanes);
    });
  }

  void scatter(const Lines& lines, const int* order, View3<float> projections, Queue& /*queue*/) const override {
    for_each_tile(projections, order, lines, [&](const Tile<float>& tile, Index lanes) {
      alignas(64) std::array<float, Tile<float>::most_columns * most_lanes> turned;
      copy_vectors(tile.first_line, lines.pitch, turned.data(), lanes, tile.columns, lanes);
      lanes_to_rows(turned.data(), tile.columns, std::span(tile.rows).first(lanes));
    });
  }

  std::unique_ptr<LineSorter> make_sorter(Index most_lines, Index length, Layout& layout) const override {
    return make_line_sorter(most_lines, length, layout);
  }

  void unsort(const Lines& sorted, const int* sources, const Lines& lines, Queue& /*queue*/) const override {
    for_each_index(lines.count(), lines_per_task, [&](Index line) {
      const int* places = sources + line * lines.pitch;
      const float* from = sorted[line];
      float* to = lines[line];
      for (Index rank = 0; rank < lines.length; ++rank) to[places[rank]] = from[rank];
    });
  }

  void median_across(const Lines& lines, int window, const Lines& medians, Queue& /*queue*/) const override {
    const Index runs = ceil_div(lines.length, 32);
    for_each_item(lines.sinograms * runs, [&](Index item) {
      HWY_DYNAMIC_DISPATCH(slide_medians)(lines, item / runs * lines.columns, item % runs * 32, window, medians);
    });
  }

  void sum_roughness(const Lines& lines, float* sums, Queue& /*queue*/) const override {
    for_each_index(lines.count(), lines_per_task,
                   [&](Index line) { sums[line] = HWY_DYNAMIC_DISPATCH(roughness_of)(lines[line], lines.length); });
  }

  void sum(const Lines& lines, Range places, float* sums, Queue& /*queue*/) const override {
    for_each_index(lines.count(), lines_per_task,
                   [&](Index line) { sums[line] = HWY_DYNAMIC_DISPATCH(sum_line)(lines[line], places); });
  }

  void mix(const Mix* mixes, const Lines& lines, Queue& /*queue*/) const override {
    for_each_index(lines.count(), lines_per_task, [&](Index line) {
      if (mixes[line].first != nullptr) HWY_DYNAMIC_DISPATCH(mix_line)(mixes[line], lines.length, lines[line]);
    });
  }
};

}  // namespace

std::unique_ptr<StripeRemover> make_sorting_remover(const StripePlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<SortingRemover<Operations>>(plan, most, layout);
}

}  // namespace raymill::cpu
#endif
