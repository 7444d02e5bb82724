#include <algorithm>
#include <cmath>

#include "cone/cpu/views.hpp"

namespace raymill::cpu {
namespace {

class Backprojector final : public ConeBackprojector {
 public:
  Backprojector(const Fdk& plan, const SlabLimits& limits, Layout& layout)
      : plan_(plan), filter_(plan, limits.rows_needed, 64, false, layout) {}

  [[nodiscard]] Index views_per_add() const override { return 64; }

  void add(View3<float> line_integrals, Index first_view, const Slab& slab, Workspace& workspace) const override {
    const ViewLines lines = filter_.apply(line_integrals, first_view, slab, workspace);
    for_each_item(slab.voxels.frames * slab.voxels.rows, [&](Index item) {
      const Index frame = item / slab.voxels.rows;
      const Index y = item % slab.voxels.rows;
      for (Index x = 0; x < slab.voxels.columns; ++x) {
        double sum = first_view == 0 ? 0 : slab.voxels(frame, y, x);
        for (Index view = 0; view < line_integrals.frames; ++view) {
          const ViewMatrix& matrix = plan_.matrices[first_view + view];
          const auto of = [&](const auto& row) {
            return apply(row, double(slab.slices.begin + frame), double(y), double(x));
          };
          const double w = of(matrix.w);
          const double along = of(matrix.column) / w - double(lines.first_place);
          const double across = of(matrix.row) / w - double(lines.first_line);
          if (w < least_w || along <= -1 || along >= double(lines.values.columns)) continue;
          for (const double line : {std::floor(across), std::floor(across) + 1}) {
            if (line < 0 || line >= double(lines.values.rows)) continue;
            const float* pair = lines.values.row(view, Index(line)) + Index(std::floor(along));
            sum += (1 - std::abs(across - line)) * std::lerp(pair[0], pair[1], along - std::floor(along)) / (w * w);
          }
        }
        slab.voxels(frame, y, x) = float(sum);
      }
    });
  }

 private:
  const Fdk& plan_;
  ViewFilter filter_;
};

}  // namespace

std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& /*device*/, Layout& layout) {
  return std::make_unique<Backprojector>(plan, limits, layout);
}

}  // namespace raymill::cpu
