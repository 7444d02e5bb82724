#pragma once

#include "core/box.hpp"

namespace raymill {

/// The whole cell that holds one of the parts from `tiles_of`. It may reach beyond the array.
constexpr Box cell_around(Box part, const Shape& cell) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index begin = part[axis].begin / cell[axis] * cell[axis];
    part[axis] = {begin, begin + cell[axis]};
  }
  return part;
}

}  // namespace raymill
