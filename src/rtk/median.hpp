// The conditional median of rows, with a pixel in each vector lane.
#pragma once

#include <hwy/aligned_allocator.h>

#include <span>
#include <vector>

#include "device/cpu/lanes.hpp"

namespace raymill::rtk {

/// For one thread.
class RowMedian {
 public:
  /// Whole vectors are read and written, so rows and results need this many floats to spare after them.
  static constexpr Index spare = cpu::most_lanes;

  /// A pixel's window is `reach` columns to each side, in each of an odd number of `rows`.
  RowMedian(Index rows, Index reach, double multiplier);

  /// The pixels are those of the middle row. Each row can be read from column -`reach` to `columns` + `reach`.
  /// A pixel whose window is not all finite stays as it is.
  void apply(std::span<const float* const> rows, Index columns, float* result);

 private:
  Index reach_;
  double multiplier_;
  Index run_;                                 ///< The pixels whose windows are sorted together.
  hwy::AlignedFreeUniquePtr<float[]> lines_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<double> limits_;
};

}  // namespace raymill::rtk
