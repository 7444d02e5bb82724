// What the rest of raymill knows of OpenCL. It needs none of OpenCL's headers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "raymill/devices.hpp"

namespace raymill::opencl {

/// The `gpu` of arrays on `opencl:0`. No CUDA ordinal comes near it.
inline constexpr int first_gpu_number = 1 << 20;

inline constexpr unsigned nvidia = 0x10de;

struct Description {
  DeviceInfo info;
  bool is_gpu = false;
  bool is_integrated = false;  ///< It shares the host's memory.
  unsigned vendor = 0;         ///< As on the PCI bus.
  int platform = 0;
  std::string bus_address{};  ///< Such as `0000:3b:00.0`, or empty if the driver does not say.
};

/// Every device of every driver, GPUs first, without opening any. If there is none, one entry named `opencl` says why.
std::vector<Description> describe();

/// False if the kernel's device files rule out a GPU for OpenCL. Unlike `describe`, it starts no driver.
/// Beside CUDA, neither NVIDIA's cards count nor Intel's integrated graphics.
bool may_have_gpu(bool beside_cuda);

/// All engines share one device for each number.
std::shared_ptr<Device> open_device(int number);

struct Limits {
  bool is_gpu = false;
  unsigned vendor = 0;
  Index compute_units = 0;
  Index group_size = 0;   ///< The most work-items in a group. A kernel may allow fewer: see `largest_group`.
  Index local_bytes = 0;  ///< For one group.
  Index memory = 0;
  Index largest_allocation = 0;
};

/// The caller knows that the device or the queue is OpenCL's.
const Limits& limits_of(const Device& device);
const Limits& limits_of(const Queue& queue);

}  // namespace raymill::opencl
