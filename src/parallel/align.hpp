// What a parallel-beam scan may need between its corrections and its filter: rows moved onto one upright axis, and the
// weights that join the two halves of a half acquisition.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "device/workspace.hpp"
#include "parallel/align_formulas.hpp"

namespace raymill {

/// One call's work. Beyond `input`'s rows and columns, its edges repeat.
struct AlignWork {
  View3<const float> input;
  View3<float> output;
  int first_row;  ///< Of `input`, that `output` starts at.
  const ViewShift* views;
  const RowShift* rows;  ///< For the rows of `output`, or null where the axis is upright.
  Blend blend;

  [[nodiscard]] RM_HD const float* source(int view, int row, int next) const {
    return input.row(view, within_edges(first_row + row + views[view].rows + next, int(input.rows)));
  }
};

namespace cpu {
void align(const AlignWork& work, Queue& queue);
}
namespace cuda {
void align(const AlignWork& work, Queue& queue);
}
namespace opencl {
void align(const AlignWork& work, Queue& queue);
}

/// In binned pixels.
struct Alignment {
  std::vector<double> axes;     ///< The axis's column in each view.
  std::vector<double> lifts;    ///< How many rows each view's content is displaced by; empty for none.
  std::vector<double> offsets;  ///< How many columns each row's axis lies beyond `axes`; empty for none.
  Blend blend;
  Index rows = 0;

  [[nodiscard]] bool needed() const { return !lifts.empty() || !offsets.empty() || blend.per_column != 0; }

  /// The rows that these are made from.
  [[nodiscard]] Range rows_for(const Range& output) const;
};

class Aligner {
 public:
  /// For up to `most` (views, rows, columns) at a time.
  Aligner(const Alignment& alignment, const Shape& most, const Device& device, Layout& layout);

  /// `input` starts at view `first_view` and at row `first_row`. The result lasts until the next call.
  View3<const float> apply(View3<const float> input, Index first_view, Index first_row, const Range& rows,
                           Workspace& workspace) const;

 private:
  decltype(&cpu::align) kernel_;
  Blend blend_;
  bool tilted_;
  Slot<const ViewShift> views_;
  Slot<const RowShift> rows_;
  Slot<float> output_;
};

}  // namespace raymill
