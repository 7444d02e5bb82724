// Parallel-beam reconstruction as parallel/plan.hpp defines it: plain sums in float64 that share nothing with the
// kernels or their tables. Never optimise these.
#pragma once

#include <vector>

#include "core/view.hpp"
#include "parallel/plan.hpp"

namespace raymill::test {

struct Pixel {
  Index y;
  Index x;
};

/// Every pixel of a slice that has at most `most`; otherwise that many, scattered, with a corner and the middle.
std::vector<Pixel> some_pixels(Index size, Index most);

/// Slice `slice` of `line_integrals` (view, slice, column) at `pixels`, by `setup.method`, which is not `automatic`.
/// Rows are padded to `padded` bins.
std::vector<double> oracle_pixels(const ParallelSetup& setup, Index padded, View3<const float> line_integrals,
                                  Index slice, const std::vector<Pixel>& pixels);

/// The RMS of the difference over the RMS of `expected`. Zero if they are equal; NaN if a value is.
double relative_rms(const std::vector<double>& found, const std::vector<double>& expected);

}  // namespace raymill::test
