#pragma once

#include <vector>

#include "parallel/fourier_formulas.hpp"
#include "parallel/plan.hpp"

namespace raymill {

/// The tables of the Fourier method. Sample k of a view is its forward transform (exponent negative) times
/// `ParallelPlan::response` and its `ViewFactor`. Pixel (row, column) is the grid's unscaled inverse transform at their
/// `cell_of`, times `unspread` of each.
struct FourierPlan {
  explicit FourierPlan(const ParallelPlan& plan);

  Gridding gridding{};
  std::vector<Ray> rays;
  std::vector<int> first_in_bucket;
  std::vector<ViewFactor> factors;  ///< In the order of the views.
  std::vector<float> unspread;
};

}  // namespace raymill
