#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "device/device.hpp"
#include "raymill/devices.hpp"

namespace raymill::cuda {

/// Every GPU, without opening any. If there is none, one entry named `cuda` says why.
std::vector<DeviceInfo> describe();

/// Fills in what changes: free memory and state.
void add_usage(std::vector<DeviceInfo>& gpus);
std::string bus_address_of(int ordinal);

/// All engines share one device for each GPU, and so its idle memory.
/// Tests lower `greatest_capability` to run the kernels that older cards get.
std::shared_ptr<Device> open_device(int ordinal, int greatest_capability = std::numeric_limits<int>::max());

/// The compute capability of a GPU: 75 for Turing, 90 for Hopper.
int capability_of(const Device& device);

}  // namespace raymill::cuda
