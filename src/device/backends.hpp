#pragma once

#include <string_view>

#include "device/device.hpp"

namespace raymill {

/// Rejects an OpenCL device, which has no such kernel.
void refuse_opencl(const Device& device, std::string_view kernel);

}  // namespace raymill

// A build without a back end never mentions its namespace.
#ifdef RAYMILL_WITH_CUDA
#define RM_CUDA_OR_CPU(device, name) ((device).backend() == Backend::cuda ? cuda::name : cpu::name)
#else
#define RM_CUDA_OR_CPU(device, name) cpu::name
#endif

/// `cpu::name` or `cuda::name`, as the device asks, for a kernel that OpenCL lacks.
#define RM_FOR_BACKEND(device, name) (refuse_opencl(device, #name), RM_CUDA_OR_CPU(device, name))

/// `cpu::name`, `cuda::name` or `opencl::name`.
#ifdef RAYMILL_WITH_OPENCL
#define RM_FOR_EVERY_BACKEND(device, name) \
  ((device).backend() == Backend::opencl ? opencl::name : RM_CUDA_OR_CPU(device, name))
#else
#define RM_FOR_EVERY_BACKEND(device, name) RM_FOR_BACKEND(device, name)
#endif
