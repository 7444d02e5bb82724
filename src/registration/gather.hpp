#pragma once

#include <span>

#include "device/device.hpp"

namespace raymill::cuda {

/// Copies the `frames` with these numbers to the host, through the GPU's own memory. That suits small frames, for which
/// a copy of each would take far longer than its bytes do.
void gather_frames(Device& gpu, const ConstArray& frames, std::span<const Index> numbers, const Array& to);

}  // namespace raymill::cuda
