#include "device/opencl/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "device/opencl/discovery.hpp"

namespace raymill::opencl {
namespace {

Limits read_limits(const Found& found) {
  const auto ask = [&]<class T>(T /*type*/, cl_device_info name) {
    return Index(value_from<T>(api().clGetDeviceInfo, found.device, name));
  };
  const auto sides =
      value_from<std::array<std::size_t, 16>>(api().clGetDeviceInfo, found.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {.is_gpu = found.description.is_gpu,
          .vendor = found.description.vendor,
          .compute_units = ask(cl_uint{}, CL_DEVICE_MAX_COMPUTE_UNITS),
          .group_size = std::min({ask(std::size_t{}, CL_DEVICE_MAX_WORK_GROUP_SIZE), Index(sides[0]), Index(sides[1])}),
          .local_bytes = ask(cl_ulong{}, CL_DEVICE_LOCAL_MEM_SIZE),
          .memory = found.description.info.memory,
          .largest_allocation = ask(cl_ulong{}, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "it is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "it is out of memory";
    case CL_INVALID_BUFFER_SIZE:
      return "it cannot hold so much in one piece";
    case CL_OUT_OF_RESOURCES:
      return "it is out of resources, or a kernel has faulted";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "a kernel or a copy ended abnormally";
    case CL_OUT_OF_HOST_MEMORY:
      return "its driver is out of host memory";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
      return "it cannot run work-groups of that size";
    case CL_INVALID_KERNEL_NAME:
      return "the program has no such kernel";
    case CL_INVALID_ARG_INDEX:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_KERNEL_ARGS:
      return "the arguments are not the kernel's";
    default:
      return "its driver reports an error";
  }
}

}  // namespace

Context::Context(int number)
    : number_(number),
      platform_(found_at(number).platform),
      device_(found_at(number).device),
      limits_(read_limits(found_at(number))) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform_), 0};
  handle_ = create("opening", api().clCreateContext, properties.data(), 1, &device_, nullptr, nullptr);
}

void Context::check(cl_int status, std::string_view doing) const {
  if (status == CL_SUCCESS) return;
  using Cause = DeviceError::Cause;
  const bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE;
  const Cause otherwise = status == CL_DEVICE_NOT_AVAILABLE ? Cause::busy : Cause::failed;
  throw DeviceError(is_full ? Cause::out_of_memory : otherwise,
                    fmt::format("{} failed while {}: {} (OpenCL error {})", id(), doing, meaning_of(status), status));
}

Owned<cl_command_queue> Context::make_queue() const {
  return create("making a queue", api().clCreateCommandQueue, handle(), device_, CL_QUEUE_PROFILING_ENABLE);
}

}  // namespace raymill::opencl
