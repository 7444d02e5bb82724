// Transforms and filters detector rows through OpenCL. One complex transform carries the same row of two views, so no
// two slices ever meet in one.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "device/opencl/fft.hpp"
#include "device/workspace.hpp"
#include "filter/formulas.hpp"
#include "filter/steps.hpp"

namespace raymill::opencl {

struct PairedRows {
  View3<Complex> values;  ///< (pair of views, row, bin), with no gaps. The even view is the real part.
  Complex* spare;         ///< As much room again.
};

class RowTransform {
 public:
  /// For up to `most_rows` rows in all, counting each pair of views once.
  RowTransform(const PaddedRow& row, Index most_rows, Layout& layout);

  /// The spectra of (view, row, column), padded.
  PairedRows forward(View3<const float> views, Workspace& workspace) const;

  /// A caller that weighs its samples on the way fills `room` itself, as opencl_rows.cl does, and calls `transform`.
  [[nodiscard]] PairedRows room(Index views, Index rows, const Workspace& workspace) const;
  static void transform(const PairedRows& rows, Workspace& workspace);

 private:
  PaddedRow row_;
  Slot<Complex> rows_;
  Slot<Complex> spare_;
};

/// Turns spectra into filtered rows with `oversample` bins to a column.
class RowFilter {
 public:
  /// `response` covers frequencies 0 to half the padded length.
  RowFilter(const std::vector<float>& response, int oversample, Index most_rows, Layout& layout);

  /// Overwrites `spectra`. The result is laid out as they were, and lasts until the next transform.
  View3<const Complex> apply(const PairedRows& spectra, Workspace& workspace) const;

 private:
  int oversample_;
  Slot<const float> response_;
  Slot<Complex> resampled_;
  Slot<Complex> spare_;
};

}  // namespace raymill::opencl
