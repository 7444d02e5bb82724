#include "cone/cpu/views.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "cone/cpu/rows.hpp"
#include "core/fail.hpp"
#include "device/cpu/lanes.hpp"

namespace raymill::cpu {

ViewFilter::ViewFilter(const Fdk& plan, Index most_rows, Index most_views, bool lines_are_columns, Layout& layout)
    : plan_(plan),
      lines_are_columns_(lines_are_columns),
      lanes_(lane_count()),
      gap_(widest_window * lanes_),
      filter_(plan.row, plan.response, 1, 1, most_views * batched(most_rows), layout) {
  const Index floats = lines_for(1, most_rows).frame_stride;
  if (floats > std::numeric_limits<std::int32_t>::max()) {
    reject("a view of {} x {} pixels is too large for the CPU; use --bin", plan.kept.size(), most_rows);
  }
  lines_ = layout.scratch<float>(gap_ + most_views * floats);
}

Index ViewFilter::batched(Index rows) const { return lines_are_columns_ ? round_up(rows, lanes_) : rows; }

View3<float> ViewFilter::lines_for(Index views, Index rows) const {
  const Index count = lines_are_columns_ ? plan_.kept.size() : rows;
  const Index length = lines_are_columns_ ? batched(rows) : plan_.kept.size();
  const Index stride = stride_for(length + gap_);
  return {nullptr, views, count, length, count * stride, stride};
}

ViewLines ViewFilter::apply(View3<float> line_integrals, Index first_view, const Slab& slab,
                            const Workspace& workspace) const {
  View3<float> lines = lines_for(line_integrals.frames, slab.rows_sampled.size());
  lines.data = std::fill_n(workspace[lines_], gap_, 0.0F);
  for_each_item(lines.frames, [&](Index view) {
    weigh(plan_.weights[first_view + view], plan_.redundancy, slab.rows_needed.begin,
          frames_of(line_integrals, {view, view + 1}));
    for (Index line = 0; line < lines.rows; ++line) {
      std::fill(lines.row(view, line) + lines.columns, lines.row(view, line + 1), 0.0F);
    }
  });

  const Index rows_per_view = batched(slab.rows_sampled.size());
  const auto make = [&](Range rows, View3<float> made) {
    for (Index i = 0; i < rows.size(); ++i) {
      const Index view = (rows.begin + i) / rows_per_view;
      const Index row = slab.rows_sampled.begin + (rows.begin + i) % rows_per_view;
      float* own = made.row(i, 0) + plan_.extrapolation.left;
      std::fill_n(own, plan_.columns, 0.0F);
      if (row >= slab.rows_sampled.end) continue;
      add_taps(plan_.column_taps, frames_of(line_integrals, {view, view + 1}), row - slab.rows_needed.begin, own);
    }
    extrapolate(plan_.extrapolation, made);
  };
  filter_.apply(lines.frames * rows_per_view, workspace, make,
                [&](Range rows, const float* bins) { store(bins, rows, rows_per_view, lines); });
  if (lines_are_columns_) return {lines, plan_.kept.begin, slab.rows_sampled.begin};
  return {lines, slab.rows_sampled.begin, plan_.kept.begin};
}

void ViewFilter::store(const float* bins, Range rows, Index rows_per_view, const View3<float>& lines) const {
  const Index period = filter_.period();
  for (Index done = 0; done < plan_.kept.size();) {
    const Index bin = ((plan_.kept.begin + done + plan_.extrapolation.left) % period + period) % period;
    const Index count = std::min(plan_.kept.size() - done, period - bin);
    if (lines_are_columns_) {
      float* first = lines.row(rows.begin / rows_per_view, done) + rows.begin % rows_per_view;
      scatter_vectors(bins + bin * lanes_, count, first, lines.row_stride);
    } else {
      std::array<float*, most_lanes> targets{};
      for (Index i = 0; i < rows.size(); ++i) targets[i] = lines.row(0, rows.begin + i) + done;
      lanes_to_rows(bins + bin * lanes_, count, std::span(targets).first(lanes_));
    }
    done += count;
  }
}

}  // namespace raymill::cpu
