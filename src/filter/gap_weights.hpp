#pragma once

#include <span>
#include <vector>

namespace raymill {

struct Gap {
  double size = 0;
  double end = 0;  ///< The angle of the view after it.
};

/// All in radians.
struct GapWeights {
  std::vector<double> weights;           ///< One a view. They add up to the period less `missing`.
  std::vector<double> bridging_weights;  ///< With the views beside a wedge standing in for it.
  double missing = 0;                    ///< The arc that no view covers: gaps far wider than the usual step.
  double usual = 0;
  Gap widest;
};

/// Folds the angles (radians) into one period and gives each half the gap to each neighbour. Equal angles share.
/// A view beside a missing wedge gets half the usual step on that side, so that it does not streak the slice.
GapWeights gap_weights(std::span<const double> angles, double period);

}  // namespace raymill
