#include "parallel/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/box.hpp"

namespace raymill {

std::vector<Index> depths_from(Index deepest) {
  std::vector<Index> depths;
  for (Index depth = deepest; depth >= 1; depth /= 2) depths.push_back(depth);
  return depths;
}

int lanes_for(Index slices) { return int(std::bit_ceil(std::uint64_t(slices))); }

int crowded_cells(const Gridding& gridding) {
  // A tile r cells out meets about 40 * rays / r samples, so none beyond the crowd gets more than about 650.
  return std::min(int(round_up(gridding.rays / 16, gather_tile)), gridding.grid / 2);
}

Index direct_bins(const ParallelPlan& plan) {
  constexpr Index overhang = 64;
  return round_up(Index(double(plan.size) * std::numbers::sqrt2) + 2 * overhang, 32);
}

std::vector<DirectView> direct_views(const ParallelPlan& plan) {
  const Index bins = direct_bins(plan);
  std::vector<DirectView> views;
  for (Index view = 0; view < plan.views(); ++view) {
    const Index first_bin = Index(std::floor(plan.center_of(view))) - bins / 2;
    views.push_back({{std::cos(plan.angles[view]), -std::sin(plan.angles[view])},
                     plan.center_of(view) - double(first_bin),
                     int(first_bin % plan.row.padded) * plan.oversample,
                     float(plan.weights[view])});
  }
  return views;
}

}  // namespace raymill
