#include "cone/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "filter/steps.hpp"

namespace raymill {
namespace {

/// Every launch reads and writes the whole slab, so it takes many views; but not a store much larger than the slab.
Index launch_size(const Fdk& plan, const SlabLimits& limits, Index view_bytes) {
  const Index slab_bytes = limits.slices * plan.volume[1] * plan.volume[2] * Index{sizeof(float)};
  const Index views = std::clamp<Index>(std::max(slab_bytes, Index{64} << 20) / view_bytes, 8, most_views_per_launch);
  return std::min(views / 8 * 8, plan.views());
}

/// Nothing if the block misses the detector, and endless if it is too near the source.
std::optional<Footprint> footprint_of(const Fdk& plan, const ViewMatrix& matrix, const Shape& first,
                                      const Shape& block) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  Footprint low{endless, endless};
  Footprint high{-endless, -endless};
  double nearest = endless;
  for (int corner = 0; corner < 8; ++corner) {
    const auto edge = [&](int axis) { return double(first[axis] + (corner >> axis & 1) * (block[axis] - 1)); };
    const auto at = [&](const ViewMatrix::Row& row) { return apply(row, edge(0), edge(1), edge(2)); };
    const double w = std::max<double>(at(matrix.w), least_w);
    low = {std::min(low.columns, at(matrix.column) / w), std::min(low.rows, at(matrix.row) / w)};
    high = {std::max(high.columns, at(matrix.column) / w), std::max(high.rows, at(matrix.row) / w)};
    nearest = std::min(nearest, w);
  }
  if (high.columns < double(plan.kept.begin - 1) || low.columns > double(plan.kept.end) || high.rows < -1 ||
      low.rows > double(plan.rows)) {
    return std::nullopt;
  }
  return nearest < least_staged_w ? Footprint{endless, endless}
                                  : Footprint{high.columns - low.columns, high.rows - low.rows};
}

std::vector<Footprint> some_footprints(const Fdk& plan, const Shape& block) {
  constexpr int samples = 1024;
  std::vector<Footprint> footprints;
  for (int sample = 0; sample < samples; ++sample) {
    // Multiples of unrelated irrational numbers spread evenly over views and blocks together.
    const auto one_of = [&](Index count, double prime) {
      const double turns = sample * std::sqrt(prime);
      return Index((turns - std::floor(turns)) * double(count));
    };
    const auto start = [&](int axis, double prime) {
      return one_of(plan.volume[axis], prime) / block[axis] * block[axis];
    };
    const ViewMatrix& matrix = plan.matrices[one_of(plan.views(), 7)];
    if (const auto seen = footprint_of(plan, matrix, {start(0, 2), start(1, 3), start(2, 5)}, block)) {
      footprints.push_back(*seen);
    }
  }
  return footprints;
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

Index words_for_left_views(const Fdk& plan, const SlabLimits& limits, const Shape& block) {
  return words_of_left_views * (ceil_div(limits.slices - 1, block[0]) + 1) * ceil_div(plan.volume[1], block[1]) *
         ceil_div(plan.volume[2], block[2]);
}

WindowBounds window_bounds(const Fdk& plan, const Shape& block) {
  WindowBounds bounds{{}, std::numeric_limits<double>::max()};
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

Coverage coverage_of(const Fdk& plan, const Shape& block, const WindowBounds& bounds,
                     const std::function<bool(const Footprint&)>& fits) {
  if (bounds.least_w >= least_staged_w && fits(bounds)) return {.largest = bounds, .share = 1, .whole = true};
  const std::vector<Footprint> sample = some_footprints(plan, block);
  std::vector<Footprint> by_columns = sample;
  std::vector<Footprint> by_rows = sample;
  std::ranges::sort(by_columns, {}, &Footprint::columns);
  std::ranges::sort(by_rows, {}, &Footprint::rows);
  for (std::size_t rank = sample.size(); rank-- > 0;) {
    const Footprint largest{by_columns[rank].columns, by_rows[rank].rows};
    if (!fits(largest)) continue;
    const auto covered = std::ranges::count_if(
        sample, [&](const Footprint& one) { return one.columns <= largest.columns && one.rows <= largest.rows; });
    return {.largest = largest, .share = double(covered) / double(sample.size())};
  }
  return {};
}

}  // namespace raymill
