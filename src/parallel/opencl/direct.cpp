// The direct method through OpenCL: filters the views into one store, then back-projects them all, in float32.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "filter/opencl_rows.hpp"
#include "parallel/gpu_plan.hpp"
#include "parallel/opencl/direct_view.hpp"
#include "parallel/opencl/methods.hpp"

namespace raymill::opencl {

extern const char* const direct_text;

namespace {

/// A kernel's `float4`.
using FourSlices = std::array<float, 4>;

// A launch stays short enough for the watchdog of a slow GPU that drives a display.
constexpr Index views_per_launch = 256;

// On an H100 at 2048 x 2048, 4 was 7% slower.
constexpr Index rows_per_item = 8;
constexpr Index widest_group = 16;

std::vector<FixedView> fixed_views(const ParallelPlan& plan) {
  const auto fixed = [&](double bins) { return Index(std::llround(bins * plan.oversample * 0x1p32)); };
  const double middle = 0.5 * double(plan.size - 1);
  std::vector<FixedView> views;
  for (const DirectView& view : direct_views(plan)) {
    const auto [x, y] = view.direction;
    views.push_back({fixed(view.middle - middle * (x + y)), fixed(x), fixed(y), view.first_bin, view.weight});
  }
  return views;
}

GroupedCode direct_code(Queue& queue) {
  return fit_groups(queue, {direct_text, fmt::format("-DROWS={} -DWIDEST={}", rows_per_item, widest_group)},
                    "backproject", 128);
}

class Direct final : public Backprojector {
 public:
  Direct(const ParallelPlan& plan, Index depth, Layout& layout)
      : views_(plan.views()),
        bins_(direct_bins(plan) * plan.oversample),
        views_per_add_(views_per_step(depth, Index{plan.oversample} * plan.row.padded, views_)),
        rows_(plan.row, views_per_add_ / 2 * depth, layout),
        filter_(plan.response, plan.oversample, views_per_add_ / 2 * depth, layout),
        table_(layout.table(fixed_views(plan))),
        kept_(layout.scratch<FourSlices>(ceil_div(depth, 4) * views_ * bins_)) {}

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    const View3<const Complex> rows = filter_.apply(rows_.forward(line_integrals, workspace), workspace);
    View3<FourSlices> these = kept(line_integrals.rows, workspace);
    these.data = these.row(0, first_view);
    these.rows = line_integrals.frames;
    launch_rows(workspace.queue(), direct_code(workspace.queue()).code, "keep_rows", these.frames * these.rows, rows,
                workspace[table_] + first_view, these);
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const View3<FourSlices> all = kept(slices.frames, workspace);
    const auto [code, group] = direct_code(workspace.queue());
    const Index across = std::min(group, widest_group);
    for (const Range& views : runs_of({0, views_}, views_per_launch)) {
      launch(workspace.queue(), code, "backproject", {slices.columns, ceil_div(slices.rows, rows_per_item), all.frames},
             {across, group / across}, all, workspace[table_], int(views.begin), int(views.end), slices);
    }
  }

 private:
  [[nodiscard]] View3<FourSlices> kept(Index slices, const Workspace& workspace) const {
    return {workspace[kept_], ceil_div(slices, 4), views_, bins_};
  }

  Index views_;
  Index bins_;  ///< Kept of each filtered row, after oversampling.
  Index views_per_add_;
  RowTransform rows_;
  RowFilter filter_;
  Slot<const FixedView> table_;
  Slot<FourSlices> kept_;
};

}  // namespace

std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, Layout& layout) {
  return std::make_unique<Direct>(plan, depth, layout);
}

}  // namespace raymill::opencl
