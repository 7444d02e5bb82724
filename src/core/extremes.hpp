// `std::min` and `std::max` return references, which keep a loop from being vectorised, and on a CPU `fmin` and `fmax`
// call the library. These are one instruction anywhere. A NaN as the second value is passed over.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace raymill {

#ifdef __CUDA_ARCH__
template <class Real>
RM_FN Real lesser(Real a, Real b) {
  return fmin(a, b);
}
template <class Real>
RM_FN Real greater(Real a, Real b) {
  return fmax(a, b);
}
#else
template <class Real>
RM_FN Real lesser(Real a, Real b) {
  return b < a ? b : a;
}
template <class Real>
RM_FN Real greater(Real a, Real b) {
  return a < b ? b : a;
}
#endif

}  // namespace raymill
