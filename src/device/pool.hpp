#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "device/opencl/opencl_device.hpp"
#include "raymill/devices.hpp"

namespace raymill {

using Devices = std::vector<std::shared_ptr<Device>>;

struct DeviceRequest {
  std::string names = "auto";  ///< As in `RunOptions::devices`.
  bool wait = false;           ///< For a busy GPU.
  std::stop_token stop{};

  /// The bytes that the job reads and writes. `auto` and `cuda` open no more GPUs than that repays.
  Index bytes = std::numeric_limits<Index>::max();

  /// Processes that share this machine's GPUs, and which of them this is. `auto` and `cuda` deal the GPUs out.
  int sharers = 1;
  int share = 0;

  /// Whether the job has kernels for OpenCL. If not, `auto` passes those devices over, and naming one is an error.
  bool opencl = false;
};

struct DeviceChoice {
  Devices devices;
  std::vector<std::string> warnings;  ///< Why a GPU was passed over.
};

/// Where GPUs come from. Tests put their own here.
struct GpuDriver {
  std::function<std::vector<DeviceInfo>()> describe;
  std::function<std::shared_ptr<Device>(int ordinal)> open;
  std::function<std::string(int ordinal)> bus_address{};

  std::function<bool(bool beside_cuda)> may_have_opencl_gpu{};
  std::function<std::vector<opencl::Description>()> describe_opencl{};
  std::function<std::shared_ptr<Device>(int number)> open_opencl{};
};

/// Opens each device when it is first asked for, and keeps it warm.
class DevicePool {
 public:
  DevicePool();
  explicit DevicePool(GpuDriver driver);

  DeviceChoice open(const DeviceRequest& request);

 private:
  struct Attempt {
    std::shared_ptr<Device> device;
    std::string problem;
    bool busy = false;
  };

  /// Those that can be used, or failing that the reasons. True if one of those reasons is a busy GPU.
  bool add_usable(std::vector<DeviceInfo> gpus, const DeviceRequest& request, DeviceChoice& choice);

  /// `kind` is `auto`, `cuda` or `opencl`.
  bool add_kind(const std::string& kind, const DeviceRequest& request, const Devices& taken, DeviceChoice& found);
  void add_any(const std::string& kind, const DeviceRequest& request, DeviceChoice& choice);
  void add_named(const std::vector<std::string>& names, const DeviceRequest& request, DeviceChoice& choice);
  std::vector<Attempt> open_together(const std::vector<DeviceInfo>& gpus);
  Attempt attempt(const DeviceInfo& gpu);
  std::shared_ptr<Device> already_open(const std::string& id);

  GpuDriver driver_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Device>> open_;
};

}  // namespace raymill
