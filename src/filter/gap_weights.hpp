#pragma once

#include <span>
#include <vector>

namespace raymill {

struct GapWeights {
  std::vector<double> weights;  ///< Radians, one a view. They add up to the period less `missing`.
  double missing = 0;           ///< The arc that no view covers: gaps far wider than the usual step.
};

/// Folds the angles (radians) into one period and gives each half the gap to each neighbour. Equal angles share.
/// A view beside a missing wedge gets half the usual step on that side, so that it does not streak the slice.
GapWeights gap_weights(std::span<const double> angles, double period);

}  // namespace raymill
