#pragma once

#include <memory>

#include "device/device.hpp"
#include "raymill/devices.hpp"

namespace raymill::cpu {

std::shared_ptr<Device> open_device();
DeviceInfo describe();

/// The cores that this process may use. TBB's thread indices stay below it.
int thread_count();

/// Bytes that can be taken without swapping or passing the cgroup's limit.
Index available_memory();

/// Pages straight from the kernel: untouched ones cost nothing, and freed ones leave the process at once.
Buffer allocate(Index bytes);

}  // namespace raymill::cpu
