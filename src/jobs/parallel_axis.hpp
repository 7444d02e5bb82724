// Where a parallel-beam scan's axis lies in each view and row, and what the views cover round it.
#pragma once

#include <vector>

#include "io/scan.hpp"
#include "jobs/steps.hpp"
#include "parallel/align.hpp"

namespace raymill {

/// In binned pixels.
struct ParallelAxis {
  double center = 0;
  Alignment alignment;
  std::vector<double> angles;   ///< Radians.
  std::vector<double> weights;  ///< They add up to pi.
  double radius = 0;            ///< Of the field of view.
  bool half_acquisition = false;
};

ParallelAxis place_axis(const Scan& scan, const ReconJob& job, const Binning& binning, Notes& notes);

}  // namespace raymill
