#include "cone/cpu/rows.hpp"

#include <algorithm>
#include <array>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cone/cpu/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);

/// The compiler makes vectors of the formulas in `step`, as the inner loop's length is fixed.
template <class Step>
HWY_INLINE void for_each_column(int count, const Step& step) {
  int first = 0;
  for (; first + width <= count; first += width) {
#pragma omp simd
    for (int i = 0; i < width; ++i) step(first + i);
  }
  for (; first < count; ++first) step(first);
}

/// The choice of rule stays outside the loops, or they would not be vectorised.
HWY_INLINE void share_out(ViewWeights weights, Redundancy rule, int first, int count, float row, float* shares) {
  if (rule.kind == Redundancy::Kind::displaced) {
    for_each_column(count, [&](int i) { shares[i] = displaced_weight(weights, rule.overlap, float(first + i), row); });
  } else if (rule.kind == Redundancy::Kind::short_scan) {
    for_each_column(count, [&](int i) { shares[i] = short_scan_weight(weights, rule.overlap, float(first + i), row); });
  } else {
    std::fill_n(shares, count, 1.0F);
  }
}

void weigh_step(ViewWeights weights, Redundancy rule, Index first_row, View3<float> view) {
  constexpr int strip = 2048;
  std::array<float, strip> shares;
  for (int first = 0; first < view.columns; first += strip) {
    const int count = std::min(strip, int(view.columns) - first);
    for (Index row = 0; row < view.rows; ++row) {
      float* values = view.row(0, row) + first;
      const auto up = float(first_row + row);
      if (row == 0 || weights.fan_per_row != 0) share_out(weights, rule, first, count, up, shares.data());
      for_each_column(count, [&](int i) { values[i] *= shares[i] * cosine_weight(weights, float(first + i), up); });
    }
  }
}

void add_taps_step(std::span<const float> taps, View3<const float> view, Index row, float* sums) {
  const Range reached = intersect(Range{row + 1 - std::ssize(taps), row + std::ssize(taps)}, Range{0, view.rows});
  for (Index from = reached.begin; from < reached.end; ++from) {
    const float tap = taps[std::abs(from - row)];
    const float* values = view.row(0, from);
    for_each_column(int(view.columns), [&](int i) { sums[i] += tap * values[i]; });
  }
}

void scatter_step(const float* vectors, Index count, float* first, Index stride) {
  for (Index i = 0; i < count; ++i) hn::Store(hn::Load(wide, vectors + i * width), wide, first + i * stride);
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(weigh_step);
HWY_EXPORT(add_taps_step);
HWY_EXPORT(scatter_step);

void weigh(const ViewWeights& weights, const Redundancy& rule, Index first_row, View3<float> view) {
  HWY_DYNAMIC_DISPATCH(weigh_step)(weights, rule, first_row, view);
}

void add_taps(std::span<const float> taps, View3<const float> view, Index row, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_taps_step)(taps, view, row, sums);
}

void extrapolate(Extrapolation extrapolation, View3<float> rows) {
  const int columns = int(rows.columns) - extrapolation.left - extrapolation.right;
  const auto fill = [&](int column) {
    // Rows come innermost, so that they share the costly fade.
    for (Index frame = 0; frame < rows.frames; ++frame) {
      float* own = rows.row(frame, 0) + extrapolation.left;
      own[column] =
          extrapolated(extrapolation, [&](int at) { return own[std::clamp(at, 0, columns - 1)]; }, column, columns);
    }
  };
  for (int column = -extrapolation.left; column < 0; ++column) fill(column);
  for (int column = columns; column < columns + extrapolation.right; ++column) fill(column);
}

void scatter_vectors(const float* vectors, Index count, float* first, Index stride) {
  HWY_DYNAMIC_DISPATCH(scatter_step)(vectors, count, first, stride);
}

}  // namespace raymill::cpu
#endif
