// Transforms of contiguous rows, by VkFFT. Only the forward one is offered, since each kernel costs a compilation:
// the inverse transform at bin n is the forward one at bin -n.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "device/device.hpp"

namespace raymill::opencl {

/// A kernel's `float2`.
struct Complex {
  float x, y;
};

/// The values that each buffer of `fft` must hold. Rows beyond `count` may be overwritten.
Index fft_room(Index length, Index count);

/// In place, with the negative exponent and no scaling. `rows` and `spare` each start an entry of a `Layout`.
void fft(Queue& queue, Complex* rows, Index length, Index count, Complex* spare);

class FftPlan;

/// A queue's own plans, by length and count.
using FftPlans = std::map<std::pair<Index, Index>, std::shared_ptr<FftPlan>>;

}  // namespace raymill::opencl
