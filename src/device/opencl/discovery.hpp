#pragma once

#include <filesystem>

#include "device/opencl/api.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::opencl {

struct Found {
  Description description;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
};

/// The device that `describe` lists at this place. Throws if it cannot be used.
const Found& found_at(int number);

/// `may_have_gpu`, by the /dev and /sys under `root`.
bool device_files_show_gpu(const std::filesystem::path& root, bool beside_cuda);

}  // namespace raymill::opencl
