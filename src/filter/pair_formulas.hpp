// Two real rows in one complex transform, the even one as the real part. For CUDA and OpenCL, which both have `float2`.
#pragma once

#include "core/portable.hpp"

namespace raymill {

/// Twice the even row's spectrum and then the odd one's, at k, from their joint spectrum at k and -k.
RM_FN float4 parted(float2 up, float2 down) {
  const float4 both = {up.x + down.x, up.y - down.y, up.y + down.y, down.x - up.x};
  return both;
}

/// The joint spectrum at `bin` of `length`, from each row's at that frequency's magnitude.
RM_FN float2 joined(float2 even, float2 odd, int bin, int length) {
  const float side = bin == 0 || 2 * bin == length ? 0.0F : 2 * bin < length ? 1.0F : -1.0F;
  const float2 value = {even.x - side * odd.y, odd.x + side * even.y};
  return value;
}

}  // namespace raymill
