#pragma once

#include "core/parcel.hpp"
#include "device/device.hpp"

namespace raymill::cuda {

/// Decodes a parcel, which lies in staging memory, and waits. False if a block was damaged.
bool unpack(const Parcel& parcel, Queue& queue);

}  // namespace raymill::cuda
