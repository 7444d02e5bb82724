// The Fourier method through OpenCL.
#include <algorithm>

#include "filter/opencl_rows.hpp"
#include "parallel/gpu_plan.hpp"
#include "parallel/opencl/gather.hpp"
#include "parallel/opencl/methods.hpp"

namespace raymill::opencl {

extern const char* const fourier_text;

namespace {

constexpr Index turning_group = 256;

class Fourier final : public Backprojector {
 public:
  Fourier(const ParallelPlan& plan, const FourierPlan& tables, Index depth, Layout& layout)
      : gridding_(tables.gridding),
        views_per_add_(views_per_step(depth, plan.row.padded, plan.views())),
        rows_(plan.row, views_per_add_ / 2 * depth, layout),
        gather_(tables, plan.precision, depth, layout),
        response_(layout.table(plan.response)),
        factors_(layout.table(tables.factors)),
        unspread_(layout.table(tables.unspread)) {
    const Index room = fft_room(gridding_.grid, depth * half_grid(gridding_));
    cells_ = layout.scratch<Complex>(room);
    polar_then_lines_ = layout.scratch<Complex>(std::max(room, plan.views() * gridding_.samples * lanes_for(depth)));
  }

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const Index lanes = lanes_for(line_integrals.rows);
    const Index run = std::max<Index>(32, 256 / lanes);
    const PairedRows spectra = rows_.forward(line_integrals, workspace);
    const View3<Complex> polar{workspace[polar_then_lines_] + first_view * gridding_.samples * lanes,
                               line_integrals.frames, gridding_.samples, lanes};
    const auto [code, group] = fit_groups(workspace.queue(), {fourier_text}, "to_polar", turning_group);
    launch(workspace.queue(), code, "to_polar", {ceil_div(polar.rows, run) * group, spectra.values.frames}, {group},
           spectra.values, workspace[response_], workspace[factors_] + first_view, int(run), polar);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    Queue& queue = workspace.queue();
    const Index grid = gridding_.grid;
    const Index size = slices.columns;
    const View3<Complex> cells{workspace[cells_], slices.frames, half_grid(gridding_), grid};
    const View3<Complex> lines{workspace[polar_then_lines_], slices.frames, ceil_div(size, 2), grid};
    gather_.run(workspace[polar_then_lines_], cells, workspace);
    fft(queue, cells.data, grid, cells.frames * cells.rows, lines.data);
    const auto [code, group] = fit_groups(queue, {fourier_text}, "to_lines", turning_group);
    launch(queue, code, "to_lines", {ceil_div(grid / 2 + 1, 32) * group, ceil_div(size, 64), slices.frames}, {group},
           cells, int(size), lines);
    fft(queue, lines.data, grid, lines.frames * lines.rows, cells.data);
    launch_rows(queue, code, "crop_lines", lines.frames * lines.rows, lines, workspace[unspread_], slices);
  }

 private:
  Gridding gridding_;
  Index views_per_add_;
  RowTransform rows_;
  Gather gather_;
  Slot<const float> response_;
  Slot<const ViewFactor> factors_;
  Slot<const float> unspread_;
  Slot<Complex> cells_;
  Slot<Complex> polar_then_lines_;
};

}  // namespace

std::unique_ptr<Backprojector> make_fourier(const ParallelPlan& plan, Index depth, Layout& layout) {
  return std::make_unique<Fourier>(plan, FourierPlan(plan), depth, layout);
}

}  // namespace raymill::opencl
