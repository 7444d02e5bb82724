#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace raymill {

/// code = (value - offset) * gain, kept within [least, greatest] and rounded to nearest.
struct Narrowing {
  float offset;
  float gain;
  float least;
  float greatest;
};

/// Storing it as a float16 does the rounding that an integer needs here.
RM_FN float code_of(float value, Narrowing narrowing, bool is_integer, bool* clipped) {
  const float exact = (value - narrowing.offset) * narrowing.gain;
  const float code = is_integer ? rintf(exact) : exact;
  const float kept = fminf(fmaxf(code, narrowing.least), narrowing.greatest);
  *clipped = kept != code;
  return kept;
}

}  // namespace raymill
