#include "cone/cpu/shadow.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace raymill::cpu {
namespace {

/// Bounds a ratio of affine functions, which is greatest and least at corners.
struct Bounds {
  double least = std::numeric_limits<double>::max();
  double greatest = -least;
  double steepest = 0;  ///< The ratio's change from lane to lane, times w squared.

  void include(double value, double per_lane, double w, double w_per_lane, double over_w) {
    least = std::min(least, value * over_w);
    greatest = std::max(greatest, value * over_w);
    steepest = std::max(steepest, std::abs(per_lane * w - value * w_per_lane));
  }

  [[nodiscard]] Range sampled(Index count) const {
    const auto clipped = [&](double place) { return Index(std::clamp(place, 0.0, double(count))); };
    return {clipped(least), clipped(greatest + 2)};
  }
};

Affine less(const Affine& value, Index origin, const Affine& w) {
  const auto shift = double(origin);
  return {value.first - shift * w.first, value.per_layer - shift * w.per_layer, value.per_run - shift * w.per_run,
          value.per_lane - shift * w.per_lane};
}

}  // namespace

Shadow shadow_of(const ViewMatrix& matrix, const TileWork& work, const Shape& corner, const Shape& size, int lanes) {
  const Arrangement& axes = work.arrangement;
  const auto in_tile = [&](const ViewMatrix::Row& row) -> Affine {
    return {apply(row, double(corner[0]), double(corner[1]), double(corner[2])), row[axes.layers], row[axes.runs],
            row[axes.lanes]};
  };
  const Affine w = in_tile(matrix.w);
  Shadow shadow{.along = less(in_tile(axes.lines_are_columns ? matrix.row : matrix.column), work.views.first_place, w),
                .across = less(in_tile(axes.lines_are_columns ? matrix.column : matrix.row), work.views.first_line, w),
                .w = w,
                .places = {0, work.views.values.columns},
                .lines = {0, work.views.values.rows}};
  Bounds along;
  Bounds across;
  double most_over_w = 0;
  for (const double layer : {0.0, double(size[0] - 1)}) {
    for (const double run : {0.0, double(size[1] - 1)}) {
      for (const double lane : {0.0, double(size[2] - 1)}) {
        const double depth = w.at(layer, run, lane);
        if (depth < least_w) return shadow;
        const double over_w = 1 / depth;
        along.include(shadow.along.at(layer, run, lane), shadow.along.per_lane, depth, w.per_lane, over_w);
        across.include(shadow.across.at(layer, run, lane), shadow.across.per_lane, depth, w.per_lane, over_w);
        most_over_w = std::max(most_over_w, over_w);
      }
    }
  }
  const double half_run = (lanes - 1) / 2.0 * most_over_w;
  constexpr double rounding = 1e-3;  // Of float32 places, which must stay inside their windows.
  shadow.places = along.sampled(shadow.places.end);
  shadow.lines = across.sampled(shadow.lines.end);
  shadow.clear_of_source = true;
  shadow.reach_along = along.steepest * half_run * most_over_w + rounding;
  shadow.reach_across = across.steepest * half_run * most_over_w;
  shadow.upright = shadow.reach_across < 1e-7 && std::abs(w.per_lane) * half_run < 1e-8;
  return shadow;
}

}  // namespace raymill::cpu
