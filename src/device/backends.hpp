#pragma once

#include "device/device.hpp"

/// `cpu::name` or `cuda::name`, as the device asks. A build without CUDA never mentions the second.
#ifdef RAYMILL_WITH_CUDA
#define RM_FOR_BACKEND(device, name) ((device).backend() == Backend::cuda ? cuda::name : cpu::name)
#else
#define RM_FOR_BACKEND(device, name) (static_cast<void>(device), cpu::name)
#endif
