// Steps on the pixels of a batch.
#pragma once

#include <optional>

#include "registration/kernels.hpp"

namespace raymill::cuda {

/// Applies darks and gains, and repairs what is not finite afterwards.
class Calibrator {
 public:
  Calibrator(const reg::Calibration& calibration, Layout& layout);

  [[nodiscard]] bool changes_counts() const { return dark_ || gain_; }

  /// Then scales the values, and stabilises them if asked. Columns of `out` beyond the frames' become zero.
  void apply(const ConstArray& frames, float scale, bool stabilise, View3<float> out, Workspace& workspace) const;

 private:
  std::optional<Slot<const float>> dark_;
  std::optional<Slot<const float>> gain_;
};

/// Smooths `frames` and writes the magnitude of their gradient to `out`. Both have the same strides.
void take_gradients(View3<float> frames, reg::Taps smoothing, View3<float> out, Queue& queue);

}  // namespace raymill::cuda
