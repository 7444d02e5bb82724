// The direct method on a GPU: filters the views into one store, then back-projects them all.
#include "filter/cuda_rows.cuh"
#include "parallel/cuda/direct.cuh"
#include "parallel/cuda/methods.hpp"

namespace raymill::cuda {
namespace {

// A launch stays short enough for a display's watchdog, and the tensor cores' sums, which round towards zero, stay
// within 1e-4.
constexpr Index rays_per_launch = 2048;

// A product costs the same however few of its slices are real; below this the plain kernel is quicker.
constexpr Index least_tensor_slices = 8;

// On a narrower detector the views all but cancel, which would magnify float16's rounding.
constexpr Index least_half_columns = 16;

/// Keeps the bins of the weighted rows that the slice can reach, and each slice's peak.
void keep_rows(const PairedRows& rows, const DirectView* views, View3<float> filtered, unsigned* peaks, Queue& queue) {
  transform(
      queue, {ceil_div(filtered.rows, 2), filtered.frames, filtered.columns},
      [=] __device__(int pair, int slice, int bin) -> float2 {
        const auto of_view = [&](int view) {
          // The overhang of a narrow detector spans several periods.
          const int wrapped = views[view].first_bin + bin;
          const float2 both = rows.periodic(pair, slice, wrapped < 2 * rows.length ? wrapped : wrapped % rows.length);
          return views[view].weight * (view % 2 == 0 ? both.x : both.y);
        };
        return {of_view(2 * pair), 2 * pair + 1 < filtered.rows ? of_view(2 * pair + 1) : 0};
      },
      [=] __device__(int pair, int slice, int bin, float2 value) {
        filtered(slice, 2 * pair, bin) = value.x;
        if (2 * pair + 1 < filtered.rows) filtered(slice, 2 * pair + 1, bin) = value.y;
        note_peak(peaks + slice, value);
      });
}

void to_half(View3<const float> filtered, int oversample, const unsigned* peaks, View3<uint4> samples, Queue& queue) {
  transform(
      queue, {samples.frames, samples.rows, samples.columns},
      [=] __device__(int ray, int group, int bin) -> uint4 {
        const int view = ray / oversample;
        alignas(uint4) __half halves[slices_per_group];
#pragma unroll
        for (int i = 0; i < slices_per_group; ++i) {
          const int slice = min(group * slices_per_group + i, int(filtered.frames) - 1);
          halves[i] =
              __float2half_rn(filtered(slice, view, (bin - view) * oversample + ray) * half_scale(peaks[slice]));
        }
        return *reinterpret_cast<const uint4*>(halves);
      },
      [=] __device__(int ray, int group, int bin, uint4 value) { samples(ray, group, bin) = value; });
}

class Direct final : public Backprojector {
 public:
  Direct(const ParallelPlan& plan, Index depth, int capability, Layout& layout)
      : views_(plan.views()),
        oversample_(plan.oversample),
        capability_(capability),
        use_half_(plan.precision == Precision::standard && plan.columns >= least_half_columns),
        bins_(direct_bins(plan)),
        views_per_add_(views_per_step(depth, Index{oversample_} * plan.row.padded, views_)),
        filter_(plan.row, plan.response, oversample_, views_per_add_ / 2 * depth, layout),
        table_(layout.table(direct_views(plan))),
        peaks_(layout.scratch<unsigned>(direct_depth)),
        filtered_(layout.scratch<float>(depth * views_ * bins_ * oversample_)),
        samples_(layout.scratch<uint4>(
            uses_tensor_cores(depth) ? views_ * oversample_ * ceil_div(depth, slices_per_group) * bins_ : 0)) {}

  [[nodiscard]] Index views_per_add() const override { return views_per_add_; }

  void add(View3<const float> line_integrals, Index first_view, Workspace& workspace) const override {
    if (first_view == 0) workspace.queue().zero(workspace[peaks_], direct_depth * Index{sizeof(unsigned)});
    const PairedRows rows =
        filter_.apply(int(line_integrals.frames), int(line_integrals.rows), line_integrals, workspace);
    View3<float> kept = filtered(line_integrals.rows, workspace);
    kept.data = kept.row(0, first_view);
    kept.rows = line_integrals.frames;
    keep_rows(rows, workspace[table_] + first_view, kept, workspace[peaks_], workspace.queue());
  }

  void finish(View3<float> slices, Workspace& workspace) const override {
    const DirectGeometry geometry{workspace[table_], oversample_, slices, workspace[peaks_]};
    const View3<const float> rows = filtered(slices.frames, workspace);
    const View3<uint4> samples{workspace[samples_], views_ * oversample_, ceil_div(slices.frames, slices_per_group),
                               bins_};
    const bool tensor = uses_tensor_cores(slices.frames);
    if (tensor) to_half(rows, oversample_, geometry.peaks, samples, workspace.queue());
    for (const Range& views : runs_of({0, views_}, rays_per_launch / oversample_)) {
      if (tensor) {
        backproject_tensor(geometry, samples, views, capability_, workspace.queue());
      } else {
        backproject_plain(geometry, rows, views, use_half_, workspace.queue());
      }
    }
  }

 private:
  [[nodiscard]] bool uses_tensor_cores(Index slices) const { return use_half_ && slices >= least_tensor_slices; }

  [[nodiscard]] View3<float> filtered(Index slices, const Workspace& workspace) const {
    return {workspace[filtered_], slices, views_, bins_ * oversample_};
  }

  Index views_;
  int oversample_;
  int capability_;
  bool use_half_;
  Index bins_;  ///< Kept of each filtered row, before oversampling.
  Index views_per_add_;
  RowFilter filter_;
  Slot<const DirectView> table_;
  Slot<unsigned> peaks_;
  Slot<float> filtered_;
  Slot<uint4> samples_;
};

}  // namespace

std::unique_ptr<Backprojector> make_direct(const ParallelPlan& plan, Index depth, int capability, Layout& layout) {
  return std::make_unique<Direct>(plan, depth, capability, layout);
}

}  // namespace raymill::cuda
