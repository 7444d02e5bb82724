// Steps 1 to 3 of FDK, which leave the views laid out for back-projection.
#pragma once

#include "cone/kernels.hpp"
#include "filter/cpu.hpp"

namespace raymill::cpu {

/// The most vectors of a line that a vector of voxels picks its samples from.
inline constexpr int widest_window = 4;

/// A view is kept as lines: its rows, or its columns. `widest_window` vectors of zeros lie before and after each.
struct ViewLines {
  View3<float> values;  ///< (view, line, place along it).
  Index first_line;     ///< The detector's row or column.
  Index first_place;
};

class ViewFilter {
 public:
  ViewFilter(const Fdk& plan, Index most_rows, Index most_views, bool lines_are_columns, Layout& layout);

  /// Overwrites `line_integrals`. The result lies in the workspace.
  ViewLines apply(View3<float> line_integrals, Index first_view, const Slab& slab, const Workspace& workspace) const;

 private:
  [[nodiscard]] View3<float> lines_for(Index views, Index rows) const;

  /// A batch of the filter fills one vector of every column, so it must not straddle views.
  [[nodiscard]] Index batched(Index rows) const;

  void store(const float* bins, Range rows, Index rows_per_view, const View3<float>& lines) const;

  const Fdk& plan_;
  bool lines_are_columns_;
  Index lanes_;
  Index gap_;
  RowFilter filter_;
  Slot<float> lines_;
};

}  // namespace raymill::cpu
