// A GPU needs the base's spectrum for each margin of the window. For a few hundred large frames, making and uploading
// all of them takes as long as the frames do, and most serve only shifts far beyond any that occur.
#pragma once

#include <algorithm>
#include <cmath>

#include "registration/formulas.hpp"

namespace raymill::reg {

/// The levels of margin that a series should need, if a sample of it moved by up to `reach`.
inline int levels_for(const Setup& setup, float reach) {
  return std::min(setup.levels, aim_at(setup, {1.25F * reach + 2, 0}).level + 1);
}

/// Whether more levels than those of `setup` could have given another result.
inline bool outruns_margins(const Setup& setup, const FrameShift& shift) {
  constexpr float last_climb = 0.5F * newton_steps;  // It comes after the margin is chosen.
  const float reach = std::max(std::abs(shift.dy), std::abs(shift.dx)) + last_climb;
  return shift.flag == ShiftFlag::too_far || reach > first_margin * float(1 << (setup.levels - 2));
}

}  // namespace raymill::reg
