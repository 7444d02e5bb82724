#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace raymill {

using Devices = std::vector<std::shared_ptr<Device>>;

struct DeviceChoice {
  Devices devices;
  std::vector<std::string> warnings;  ///< Why `auto` passed over a GPU.
};

/// Opens each device once, when it is first asked for.
class DevicePool {
 public:
  /// `names` is as in `RunOptions::devices`.
  DeviceChoice open(std::string_view names);

 private:
  DeviceChoice open_best();
  std::shared_ptr<Device> open_one(const std::string& id);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Device>> open_;
};

}  // namespace raymill
