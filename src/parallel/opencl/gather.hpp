#pragma once

#include "core/view.hpp"
#include "device/opencl/fft.hpp"
#include "device/workspace.hpp"
#include "parallel/fourier_plan.hpp"

namespace raymill::opencl {

/// Spreads the views' spectra onto the grid.
class Gather {
 public:
  Gather(const FourierPlan& tables, Precision precision, Index depth, Layout& layout);

  /// `polar` is (view, frequency, lane), with `lanes_for` the slices of `cells`, which is (slice, x, y).
  void run(const Complex* polar, View3<Complex> cells, Workspace& workspace) const;

 private:
  Gridding gridding_;
  int crowded_;
  int steps_per_cell_;
  Slot<const Ray> rays_;
  Slot<const int> first_in_bucket_;
  Slot<const float> weights_;
  Slot<Complex> shares_;
};

}  // namespace raymill::opencl
