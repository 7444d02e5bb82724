// Makes float16 and integer voxels on the device, so that fewer bytes cross the bus.
#pragma once

#include <type_traits>

#include "core/view.hpp"
#include "device/device.hpp"
#include "narrow/formulas.hpp"

namespace raymill {

using ClipCount = unsigned long long;  // NOLINT(google-runtime-int): the type of CUDA's atomicAdd.

template <class Code>
RM_HD Code narrowed(float value, const Narrowing& narrowing, bool& clipped) {
  return static_cast<Code>(code_of(value, narrowing, std::is_integral_v<Code>, &clipped));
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
namespace opencl {
void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& queue);
}

}  // namespace raymill
