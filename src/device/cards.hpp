// One card may have several names: CUDA's, and one for each OpenCL driver. These keep a job from taking it twice.
#pragma once

#include <string>
#include <vector>

#include "device/pool.hpp"

namespace raymill {

bool is_opencl(const std::string& name);

/// The N of `cuda:N` or `opencl:N`.
int number_of(const std::string& id);

std::vector<DeviceInfo> opencl_devices(const GpuDriver& driver);

/// Each card once. Integrated graphics would only hold back a real card, so they count only where there is none.
std::vector<DeviceInfo> opencl_gpus(const GpuDriver& driver, bool beside_cuda);

/// Those GPUs if one is usable, or else the first usable device, or else all, which say what is wrong.
std::vector<DeviceInfo> best_of_opencl(const GpuDriver& driver);

/// Without those whose card `taken` has already, unless both have it through CUDA.
std::vector<DeviceInfo> on_other_cards(std::vector<DeviceInfo> gpus, const Devices& taken, const GpuDriver& driver);
void require_different_cards(const std::vector<DeviceInfo>& named, const GpuDriver& driver);

}  // namespace raymill
