// The extremes and quantiles of a float32 volume that passes by in boxes.
#pragma once

#include <limits>
#include <mutex>
#include <vector>

#include "core/view.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// The result does not depend on the boxes or their order. NaN is left out.
class Statistics {
 public:
  explicit Statistics(const Shape& shape);

  /// Any number of threads may add disjoint boxes at once.
  void add(const Box& box, const View3<const float>& values);

  [[nodiscard]] ValueRange extremes() const { return extremes_; }

  /// The range without `fraction` of the values at each end, once all are added. Beyond 4 million values, it is that
  /// of an even sample.
  ValueRange trimmed(double fraction);

 private:
  Shape strides_;
  Index step_;
  std::vector<float> sample_;  ///< Every `step_`th value.
  std::mutex mutex_;
  ValueRange extremes_{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
};

}  // namespace raymill
