#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

struct Gap {
  double size = 0;
  double end = 0;  ///< The angle of the view after it.
};

/// All in radians.
struct GapWeights {
  std::vector<double> weights;  ///< One a view. They add up to the period less the wedges left out.
  double missing = 0;           ///< The arc that no view covers: gaps far wider than the usual step.
  double usual = 0;
  Gap widest;
};

/// A view beside a wedge that is left out gets half the usual step on that side, so that it does not streak the slice.
/// One that bridges it gets half the wedge, which keeps the values.
enum class Wedges : std::uint8_t { leave_out, bridge, bridge_all_but_widest };

/// Folds the angles (radians) into one period and gives each half the gap to each neighbour. Equal angles share.
GapWeights gap_weights(std::span<const double> angles, double period, Wedges wedges = Wedges::leave_out);

}  // namespace raymill
