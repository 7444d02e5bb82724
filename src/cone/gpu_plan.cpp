#include "cone/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "filter/steps.hpp"

namespace raymill {
namespace {

/// Every launch reads and writes the whole slab, so it takes many views; but not a store much larger than the slab.
Index launch_size(const Fdk& plan, const SlabLimits& limits, Index view_bytes) {
  const Index slab_bytes = limits.slices * plan.volume[1] * plan.volume[2] * Index{sizeof(float)};
  const Index views = std::clamp<Index>(std::max(slab_bytes, Index{64} << 20) / view_bytes, 8, most_views_per_launch);
  return std::min(views / 8 * 8, plan.views());
}

}  // namespace

ViewStore::ViewStore(const Fdk& plan, const SlabLimits& limits, Index pixel_bytes)
    : all_views(plan.views()),
      columns(round_up(plan.kept.size() + 2 * Index{border}, 4)),
      pixels(columns * (limits.rows_needed + 2 * Index{border})),
      views_per_launch(launch_size(plan, limits, pixels * pixel_bytes)),
      views_per_add(Index(std::bit_floor(
          std::uint64_t(std::min(round_up(views_per_launch, 2),
                                 views_per_step(limits.rows_needed, plan.row.padded, 4 * views_per_launch)))))) {}

std::vector<Range> ViewStore::launches_of(const Range& added) const {
  return runs_of(
      {added.begin / views_per_launch * views_per_launch, std::min(round_up(added.end, views_per_launch), all_views)},
      views_per_launch);
}

WindowBounds window_bounds(const Fdk& plan, const Shape& block) {
  WindowBounds bounds{.least_w = std::numeric_limits<double>::max()};
  const double negligible = plan.precision == Precision::high ? 2e-6 : 1e-4;  // Of a pixel.
  for (const ViewMatrix& matrix : plan.matrices) {
    // The slope of a position p = n / w along an axis is (n' - p w') / w. Both p and w have their extremes at corners.
    double least = std::numeric_limits<double>::max();
    double columns = 0;
    double rows = 0;
    for (int corner = 0; corner < 8; ++corner) {
      const auto edge = [&](int axis) {
        return double((corner >> axis & 1) * (round_up(plan.volume[axis], block[axis]) - 1));
      };
      const auto at = [&](const ViewMatrix::Row& row) { return apply(row, edge(0), edge(1), edge(2)); };
      const double w = std::max<double>(at(matrix.w), least_w);
      const auto change = [&](const ViewMatrix::Row& row, int axis) {
        return std::abs(row[axis] - at(row) / w * matrix.w[axis]) * double(block[axis] - 1);
      };
      least = std::min(least, w);
      columns = std::max(columns, change(matrix.column, 0) + change(matrix.column, 1) + change(matrix.column, 2));
      rows = std::max(rows, change(matrix.row, 0) + change(matrix.row, 1) + change(matrix.row, 2));
      bounds.upright &=
          change(matrix.column, 0) < negligible && std::abs(matrix.w[0]) * double(block[0]) < negligible / 100;
    }
    bounds.columns = std::max(bounds.columns, columns / least);
    bounds.rows = std::max(bounds.rows, rows / least);
    bounds.w_per_slice = std::max(bounds.w_per_slice, std::abs(matrix.w[0]));
    bounds.least_w = std::min(bounds.least_w, least);
  }
  return bounds;
}

}  // namespace raymill
