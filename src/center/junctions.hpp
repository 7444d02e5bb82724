// The directions from which a parallel beam has views on both sides.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "raymill/array.hpp"

namespace raymill::center {

struct Neighbour {
  Index view;
  double angle;  ///< Radians, with half a turn taken off where it looks from behind.
  bool behind;
};

/// The views round one direction. Half a turn has one junction, where its end meets its mirrored start.
using Junction = std::vector<Neighbour>;

/// At most `count`, evenly spread, with about `views` in all. `angles` are radians, in any order.
std::vector<Junction> find_junctions(std::span<const double> angles, Index count, Index views);

/// The weights with which each side's views, added up, give the same line: those that best estimate a jump between the
/// sides of a signal with no frequency above `bandwidth`, in radians a radian. Each side's add up to 1. Nothing, where
/// the views are too far apart to tell.
std::optional<std::vector<double>> junction_weights(const Junction& junction, double bandwidth);

}  // namespace raymill::center
