// Makes float16 and integer voxels on the device, so that fewer bytes cross the bus.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/view.hpp"
#include "device/device.hpp"

namespace raymill {

using ClipCount = unsigned long long;  // NOLINT(google-runtime-int): the type of CUDA's atomicAdd.

/// code = (value - offset) * gain, kept within [least, greatest] and rounded to nearest.
struct Narrowing {
  float offset;
  float gain;
  float least;
  float greatest;
};

template <class Code>
RM_HD Code narrowed(float value, const Narrowing& narrowing, bool& clipped) {
  float code = (value - narrowing.offset) * narrowing.gain;
  if constexpr (std::is_integral_v<Code>) code = rintf(code);
  const float kept = fminf(fmaxf(code, narrowing.least), narrowing.greatest);
  clipped = kept != code;
  return static_cast<Code>(kept);
}

// `codes` is float16, uint16 or uint8. Each adds the voxels that it clips to `clipped`.
namespace cpu {
void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& queue);
}
namespace cuda {
void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& queue);
}

}  // namespace raymill
