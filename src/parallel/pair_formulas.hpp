// Two real rows in one complex transform, the even one as the real part. For CUDA and OpenCL, which both have `float2`.
#pragma once

#include "core/portable.hpp"

namespace raymill {

/// Twice the even row's spectrum and then the odd one's, at k, from their joint spectrum at k and -k.
RM_FN float4 parted(float2 up, float2 down) {
  const float4 both = {up.x + down.x, up.y - down.y, up.y + down.y, down.x - up.x};
  return both;
}

/// Writes the joint spectrum at k and -k, from each row's at k, which is at most half of `length`.
RM_FN void join(float2 even, float2 odd, int k, int length, RM_GLOBAL float2* line) {
  const float2 real = {even.x, odd.x};
  const float2 up = {even.x - odd.y, even.y + odd.x};
  const float2 down = {even.x + odd.y, odd.x - even.y};
  if (k == 0 || 2 * k == length) {
    line[k] = real;
  } else {
    line[k] = up;
    line[length - k] = down;
  }
}

}  // namespace raymill
