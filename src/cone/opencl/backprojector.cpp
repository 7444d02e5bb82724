// FDK through OpenCL: weighs and filters views into a store, and back-projects it whenever it is full.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>

#include "cone/gpu_plan.hpp"
#include "cone/opencl/arguments.hpp"
#include "device/opencl/launch.hpp"
#include "filter/opencl_rows.hpp"

namespace raymill::opencl {

extern const char* const cone_rows_text;
extern const char* const cone_general_text;
extern const char* const cone_staged_text;

namespace {

constexpr Index side = 16;
constexpr Index window_bytes = 64;  // A `Window` of staged.cl.
constexpr Index cell_bytes = 2 * sizeof(float);
constexpr double margin = 0.01;  // For the rounding of positions.

// On an H100 at 1024^3, staging one view at a time was 2.5% slower, and 64 slices only 1% quicker.
constexpr Index deepest = 32;
constexpr Index most_staged_views = 8;
constexpr Index cells_per_run = 6;
constexpr Index thinnest = 4;  // Of a slab whose work-items take several slices each.

// For a cone of 60 degrees, 32 slices that left a few views to the general kernel took 0.8 of the time of 8 slices.
// The general kernel alone took three times as long.
constexpr double least_staged_share = 0.75;

// A launch stays short enough for the watchdog of a slow GPU that drives a display.
constexpr Index updates_per_launch = Index{1} << 34;

struct Kernel {
  Code code;
  Index depth;                       ///< The slices of a work-item.
  std::optional<Staging> staging{};  ///< Only staged.cl has it.
  bool leaves_views = false;         ///< To the general kernel, which then runs after it.
};

Code code_of(const char* text, Index depth, std::string_view more_options = {}) {
  return {text, fmt::format("-DDEPTH={} -DSIDE={} -DWORDS={}{}", depth, side, words_of_left_views, more_options)};
}

/// Nothing if such windows do not fit in `room`, or are too large for float32's positions.
std::optional<Staging> fitted(const Footprint& largest, Precision precision, Index room) {
  if (largest.longer() > (precision == Precision::high ? 96 : 256)) return std::nullopt;
  Index pitch = Index(largest.columns + 4 * margin) + 3;
  // Neighbouring rows of a window then start in banks that lie well apart.
  while (std::abs(pitch % 16 - 8) > 2) ++pitch;
  const Index rows = round_up(Index(largest.rows + 4 * margin) + 2, cells_per_run);
  const Index slot_bytes = pitch * rows * cell_bytes;
  if (slot_bytes > room) return std::nullopt;
  return Staging{int(pitch), int(rows), int(std::min(room / slot_bytes, most_staged_views))};
}

/// Nothing if it would leave too much of this job to the general kernel.
std::optional<Kernel> staged_kernel(const Fdk& plan, const ViewStore& store, Index depth, const Limits& device) {
  if (device.group_size < side * side || store.pixels > std::numeric_limits<int>::max()) return std::nullopt;
  // A CPU offers megabytes, far beyond its nearest cache. Drivers keep a little for themselves.
  const Index room = std::min(device.local_bytes, Index{64} << 10) - store.views_per_launch * window_bytes - 1024;
  const Shape block{depth, side, side};
  const WindowBounds bounds = window_bounds(plan, block);
  const Coverage coverage = coverage_of(
      plan, block, bounds, [&](const Footprint& largest) { return fitted(largest, plan.precision, room).has_value(); });
  if (coverage.share < least_staged_share) return std::nullopt;
  return Kernel{code_of(cone_staged_text, depth,
                        fmt::format(" -DRUN={} -DMARGIN={}F -DUPRIGHT={} -DLEAVES={}", cells_per_run, margin,
                                    int(bounds.upright), int(!coverage.whole))),
                depth, fitted(coverage.largest, plan.precision, room), !coverage.whole};
}

/// Each work-item works out its own positions, which suits voxels of any size.
Kernel general_kernel(const Fdk& plan, const SlabLimits& limits) {
  const WindowBounds line = window_bounds(plan, {8, 1, 1});
  const bool wide = line.longer() > (plan.precision == Precision::high ? 64 : 4096);
  const Index depth = limits.slices < thinnest || wide ? 1 : 8;
  return {code_of(cone_general_text, depth), depth};
}

/// The quickest first. Only a built kernel knows whether its registers leave room for a whole group.
std::vector<Kernel> kernels_for(const Fdk& plan, const SlabLimits& limits, const ViewStore& store,
                                const Limits& device) {
  std::vector<Kernel> kernels;
  for (const Index depth : {deepest, Index{8}, Index{1}}) {
    if (depth == 1 ? limits.slices >= thinnest : depth > 2 * limits.slices) continue;
    if (const auto staged = staged_kernel(plan, store, depth, device)) kernels.push_back(*staged);
  }
  kernels.push_back(general_kernel(plan, limits));
  return kernels;
}

Index most_left_words(const Fdk& plan, const SlabLimits& limits, const std::vector<Kernel>& kernels) {
  Index words = 0;
  for (const Kernel& kernel : kernels) {
    if (kernel.leaves_views)
      words = std::max(words, words_for_left_views(plan, limits, Shape{kernel.depth, side, side}));
  }
  return words;
}

SplitRow split(const ViewMatrix::Row& row) {
  SplitRow parts{};
  for (std::size_t i = 0; i < row.size(); ++i) {
    parts.high[i] = float(row[i]);
    parts.low[i] = float(row[i] - parts.high[i]);
  }
  return parts;
}

std::vector<SplitMatrix> split_matrices(const Fdk& plan) {
  std::vector<SplitMatrix> matrices;
  matrices.reserve(plan.matrices.size());
  for (const auto& [column, row, w] : plan.matrices) matrices.push_back({split(column), split(row), split(w)});
  return matrices;
}

class OpenClFdk final : public ConeBackprojector {
 public:
  OpenClFdk(const Fdk& plan, const SlabLimits& limits, const Limits& device, Layout& layout)
      : plan_(plan),
        store_(plan, limits, sizeof(float)),
        kernels_(kernels_for(plan, limits, store_, device)),
        rows_(plan.row, store_.views_per_add / 2 * limits.rows_needed, layout),
        filter_(plan.response, 1, store_.views_per_add / 2 * limits.rows_needed, layout),
        weights_(layout.table(plan.weights)),
        taps_(layout.table(plan.column_taps)),
        matrices_(layout.table(split_matrices(plan))),
        filtered_(layout.scratch<float>(store_.views_per_launch * store_.pixels)),
        left_views_(layout.scratch<unsigned>(most_left_words(plan, limits, kernels_))) {}

  [[nodiscard]] Index views_per_add() const override { return store_.views_per_add; }

  void add(View3<float> line_integrals, Index first_view, const Slab& slab, Workspace& workspace) const override {
    const View3<const Complex> rows = filter(line_integrals, first_view, slab, workspace);
    const Range added{first_view, first_view + line_integrals.frames};
    for (const Range& launched : store_.launches_of(added)) {
      const Range views = intersect(added, launched);
      const View3<float> store{workspace[filtered_], launched.size(), rows.rows + 2 * Index{border}, store_.columns};
      launch_rows(workspace.queue(), {cone_rows_text}, "keep", views.size() * store.rows, rows,
                  int(views.begin - first_view), int(plan_.kept.begin) + plan_.extrapolation.left,
                  int(plan_.kept.size()), border,
                  frames_of(store, {views.begin - launched.begin, views.end - launched.begin}));
      if (views.end == launched.end) backproject(store, launched.begin, slab, workspace);
    }
  }

 private:
  View3<const Complex> filter(View3<float> views, Index first_view, const Slab& slab, Workspace& workspace) const {
    const auto [kind, overlap] = plan_.redundancy;
    launch_rows(workspace.queue(), {cone_rows_text}, "weigh", views.frames * views.rows, views,
                workspace[weights_] + first_view, int(slab.rows_needed.begin),
                int(kind == Redundancy::Kind::short_scan), int(kind == Redundancy::Kind::displaced), overlap);
    const PairedRows packed = rows_.room(views.frames, slab.rows_sampled.size(), workspace);
    launch_rows(workspace.queue(), {cone_rows_text}, "pack", packed.values.frames * packed.values.rows, views,
                workspace[taps_], int(plan_.column_taps.size()), int(slab.rows_sampled.begin - slab.rows_needed.begin),
                plan_.extrapolation, int(plan_.row.padding == Padding::edge), packed.values);
    RowTransform::transform(packed, workspace);
    return filter_.apply(packed, workspace);
  }

  void backproject(View3<const float> store, Index first_view, const Slab& slab, Workspace& workspace) const {
    const Kernel& kernel = *std::ranges::find_if(kernels_, [&](const Kernel& tried) {
      return !tried.staging || largest_group(workspace.queue(), tried.code, "backproject") >= side * side;
    });
    ConeLaunch job{.first_column = int(plan_.kept.begin) - border,
                   .first_row = int(slab.rows_sampled.begin) - border,
                   .first_slice = int(slab.slices.begin),
                   .overwrite = int(first_view == 0),
                   .staged_depth = kernel.leaves_views ? int(kernel.depth) : 0};
    const SplitMatrix* matrices = workspace[matrices_] + first_view;
    run(kernel, job, store, matrices, slab, workspace);
    job.overwrite = 0;
    if (kernel.leaves_views) run(kernels_.back(), job, store, matrices, slab, workspace);
  }

  void run(const Kernel& kernel, ConeLaunch job, View3<const float> store, const SplitMatrix* matrices,
           const Slab& slab, Workspace& workspace) const {
    Queue& queue = workspace.queue();
    const View3<float>& voxels = slab.voxels;
    unsigned* left_views = job.staged_depth > 0 ? workspace[left_views_] : nullptr;
    const Index layer_updates = kernel.depth * voxels.rows * voxels.columns * store.frames;
    for (const Range& layers : runs_of({slab.slices.begin / kernel.depth, ceil_div(slab.slices.end, kernel.depth)},
                                       ceil_div(updates_per_launch, layer_updates))) {
      job.first_layer = int(layers.begin);
      if (const auto& staging = kernel.staging) {
        launch(queue, kernel.code, "backproject",
               {ceil_div(voxels.columns, side) * side * side, ceil_div(voxels.rows, side), layers.size()},
               {side * side}, store, matrices, job, voxels, left_views, *staging,
               LocalBytes{store.frames * window_bytes},
               LocalBytes{cell_bytes * staging->views * staging->rows * staging->pitch});
      } else {
        const Index items = std::min<Index>(largest_group(queue, kernel.code, "backproject"), 128);
        const Index across = std::min<Index>(items, 8);
        launch(queue, kernel.code, "backproject", {voxels.columns, voxels.rows, layers.size()},
               {across, items / across}, store, matrices, job, voxels, left_views);
      }
    }
  }

  const Fdk& plan_;
  ViewStore store_;
  std::vector<Kernel> kernels_;
  RowTransform rows_;
  RowFilter filter_;
  Slot<const ViewWeights> weights_;
  Slot<const float> taps_;
  Slot<const SplitMatrix> matrices_;
  Slot<float> filtered_;
  Slot<unsigned> left_views_;
};

}  // namespace

std::unique_ptr<ConeBackprojector> make_cone_backprojector(const Fdk& plan, const SlabLimits& limits,
                                                           const Device& device, Layout& layout) {
  return std::make_unique<OpenClFdk>(plan, limits, limits_of(device), layout);
}

}  // namespace raymill::opencl
