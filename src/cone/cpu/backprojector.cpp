// Each `add` filters its views, and then adds them to every tile of the slab.
#include <algorithm>
#include <cmath>

#include "cone/cpu/shadow.hpp"
#include "device/cpu/lanes.hpp"

namespace raymill::cpu {
namespace {

/// The volume's axis that is nearest to the rotation axis: the one along which the column changes least for the
/// change in row.
int axial_axis(const Fdk& plan) {
  std::array<double, 3> sideways{};
  std::array<double, 3> upwards{};
  for (const ViewMatrix& matrix : plan.matrices) {
    for (int axis = 0; axis < 3; ++axis) {
      sideways[axis] += std::abs(matrix.column[axis] - matrix.w[axis] * double(plan.columns) / 2);
      upwards[axis] += std::abs(matrix.row[axis] - matrix.w[axis] * double(plan.rows) / 2);
    }
  }
  return std::ranges::min({0, 1, 2}, {}, [&](int axis) { return std::atan2(sideways[axis], upwards[axis]); });
}

/// Lanes follow the rotation axis and so the detector's columns, unless the slab is too thin to fill half of them.
Arrangement arrangement_for(const Fdk& plan, const SlabLimits& limits) {
  const int axial = axial_axis(plan);
  const Index thickness = axial == 0 ? limits.slices : plan.volume[axial];
  const bool along_axis = 2 * thickness >= lane_count();
  const int lanes = along_axis ? axial : axial == 2 ? 1 : 2;
  return {.layers = lanes == 0 ? 1 : 0, .runs = lanes == 2 ? 1 : 2, .lanes = lanes, .lines_are_columns = along_axis};
}

/// Enough to repay a sweep through the slab, but fewer where they would take much memory.
Index views_per_add_for(const Fdk& plan, const SlabLimits& limits) {
  constexpr Index affordable_pixels = 1 << 26;
  return std::min(plan.views(), std::clamp<Index>(affordable_pixels / (limits.rows_needed * plan.columns), 16, 64));
}

class Backprojector final : public ConeBackprojector {
 public:
  Backprojector(const Fdk& plan, const SlabLimits& limits, Layout& layout)
      : plan_(plan),
        arrangement_(arrangement_for(plan, limits)),
        views_per_add_(views_per_add_for(plan, limits)),
        filter_(plan, limits.rows_needed, views_per_add_, arrangement_.lines_are_columns, layout) {}

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<float> line_integrals, Index first_view, const Slab& slab, Workspace& workspace) const override {
    const TileWork work{.arrangement = arrangement_,
                        .matrices = std::span(plan_.matrices).subspan(first_view, line_integrals.frames),
                        .views = filter_.apply(line_integrals, first_view, slab, workspace),
                        .slab = slab,
                        .overwrite = first_view == 0};
    const Box box{slab.slices, Range{0, slab.voxels.rows}, Range{0, slab.voxels.columns}};
    const Shape tile = tile_for(shape_of(box));
    Shape counts{};
    for (int axis = 0; axis < 3; ++axis) counts[axis] = ceil_div(box[axis].size(), tile[axis]);
    for_each_item(count_of(counts), [&](Index item) {
      Box part;
      for (int axis = 2; axis >= 0; item /= counts[axis--]) {
        const Index begin = box[axis].begin + item % counts[axis] * tile[axis];
        part[axis] = {begin, std::min(begin + tile[axis], box[axis].end)};
      }
      backproject_tile(work, part);
    });
  }

 private:
  /// A cube, or as near to one as the slab allows.
  [[nodiscard]] Shape tile_for(const Shape& slab) const {
    Shape tile{};
    tile[arrangement_.runs] = strip_runs;
    tile[arrangement_.layers] = std::min<Index>(slab[arrangement_.layers], strip_runs);
    tile[arrangement_.lanes] = tile_voxels / strip_runs / tile[arrangement_.layers] / most_lanes * most_lanes;
    return tile;
  }

  const Fdk& plan_;
  Arrangement arrangement_;
  Index views_per_add_;
  ViewFilter filter_;
};

}  // namespace

std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& /*device*/, Layout& layout) {
  return std::make_unique<Backprojector>(plan, limits, layout);
}

}  // namespace raymill::cpu
