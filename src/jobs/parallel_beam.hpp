#pragma once

#include "io/scan.hpp"
#include "jobs/parallel_axis.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

Reconstruction plan_parallel_beam(const Scan& scan, const ReconJob& job);

/// Where that plan puts the axis and a slice's pixels, for a job without binning.
struct ParallelLayout {
  ParallelAxis axis;
  double left;  ///< The first pixel, from the axis.
  double top;
  Index height;
  Index width;
};

ParallelLayout lay_out_parallel_beam(const Scan& scan, const ReconJob& job);

}  // namespace raymill
