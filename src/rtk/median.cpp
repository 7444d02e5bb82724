// Noise puts about a third of all pixels a standard deviation from their median, so no bound could spare the sorting.
#include "rtk/median.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rtk/median.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::rtk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr Index width = HWY_LANES(float);

HWY_INLINE void put_in_order(float* low, float* high, Index count) {
  for (Index x = 0; x < count; x += width) {
    const auto a = hn::Load(wide, low + x);
    const auto b = hn::Load(wide, high + x);
    hn::Store(hn::Min(a, b), wide, low + x);
    hn::Store(hn::Max(a, b), wide, high + x);
  }
}

/// Sorts each column by Batcher's merge exchange (Knuth's algorithm 5.2.2M), whose steps do not depend on the values.
HWY_INLINE void sort_columns(float* lines, Index rows, Index columns) {
  const auto top = Index(std::bit_ceil(std::size_t(rows)) / 2);
  for (Index bit = top; bit > 0; bit /= 2) {
    for (Index span = top, gap = bit, side = 0; gap > 0; gap = span - bit, span /= 2, side = bit) {
      for (Index row = 0; row + gap < rows; ++row) {
        if ((row & bit) == side) put_in_order(lines + row * columns, lines + (row + gap) * columns, columns);
      }
    }
  }
}

/// How far each pixel may lie from its median, or NaN where its window is not finite.
HWY_INLINE void find_limits(const float* lines, Index window, Index count, double multiplier, double* limits) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> narrow;
  const auto size = hn::Set(d, double(window));
  for (Index x = 0; x < count; x += HWY_LANES(double)) {
    const auto centre = hn::PromoteTo(d, hn::Load(narrow, lines + window / 2 * count + x));
    auto sum = hn::Zero(d);
    auto squares = hn::Zero(d);
    for (Index i = 0; i < window; ++i) {
      const auto offset = hn::PromoteTo(d, hn::Load(narrow, lines + i * count + x)) - centre;
      sum += offset;
      squares += offset * offset;
    }
    const auto mean = sum / size;
    const auto variance = squares / size - mean * mean;
    const auto deviation = hn::Sqrt(hn::IfThenZeroElse(variance < hn::Zero(d), variance));
    hn::StoreU(hn::Set(d, multiplier) * deviation, d, limits + x);
  }
}

HWY_INLINE void replace_far(const float* centres, const float* medians, const double* limits, Index count,
                            float* result) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> narrow;
  for (Index x = 0; x < count; x += HWY_LANES(double)) {
    const auto centre = hn::LoadU(narrow, centres + x);
    const auto median = hn::Load(narrow, medians + x);
    const auto is_far = hn::PromoteTo(d, hn::Abs(median - centre)) > hn::LoadU(d, limits + x);
    const auto flags = hn::DemoteTo(narrow, hn::IfThenElseZero(is_far, hn::Set(d, 1)));
    hn::StoreU(hn::IfThenElse(flags > hn::Zero(narrow), median, centre), narrow, result + x);
  }
}

/// `lines` gets a line of `run.size()` floats for each place in the window.
void mend_run(std::span<const float* const> rows, Index reach, Range run, double multiplier, float* lines,
              double* limits, float* result) {
  const Index count = run.size();
  const Index window = std::ssize(rows) * (2 * reach + 1);
  float* line = lines;
  for (const float* row : rows) {
    for (Index first = run.begin - reach; first <= run.begin + reach; ++first, line += count) {
      for (Index x = 0; x < count; x += width) hn::Store(hn::LoadU(wide, row + first + x), wide, line + x);
    }
  }
  find_limits(lines, window, count, multiplier, limits);
  sort_columns(lines, window, count);
  replace_far(rows[rows.size() / 2] + run.begin, lines + window / 2 * count, limits, count, result + run.begin);
}

}  // namespace
}  // namespace raymill::rtk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::rtk {

HWY_EXPORT(mend_run);

constexpr Index cached_floats = 4096;  // Half of a small first-level cache.

RowMedian::RowMedian(Index rows, Index reach, double multiplier)
    : reach_(reach),
      multiplier_(multiplier),
      run_(round_up(ceil_div(cached_floats, rows * (2 * reach + 1)), spare)),
      lines_(hwy::AllocateAligned<float>(rows * (2 * reach + 1) * run_)),
      limits_(run_) {
  if (!lines_) throw std::bad_alloc();
}

void RowMedian::apply(std::span<const float* const> rows, Index columns, float* result) {
  const Index end = round_up(columns, spare);
  for (Index first = 0; first < end; first += run_) {
    const Range run{first, std::min(first + run_, end)};
    HWY_DYNAMIC_DISPATCH(mend_run)(rows, reach_, run, multiplier_, lines_.get(), limits_.data(), result);
  }
}

}  // namespace raymill::rtk
#endif
