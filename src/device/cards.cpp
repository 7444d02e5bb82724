#include "device/cards.hpp"

#include <strings.h>

#include <algorithm>

#include "core/fail.hpp"

namespace raymill {
namespace {

using opencl::Description;

/// Where a driver gives no address, two drivers of one vendor's cards are taken to show the same ones.
bool is_same_card(const Description& a, const Description& b) {
  if (a.info.id == b.info.id) return true;
  if (!a.is_gpu || !b.is_gpu || a.vendor != b.vendor || a.platform == b.platform) return false;
  return a.bus_address.empty() || b.bus_address.empty() ||
         strcasecmp(a.bus_address.c_str(), b.bus_address.c_str()) == 0;
}

Description description_of(const std::string& id, const GpuDriver& driver) {
  if (is_opencl(id)) return driver.describe_opencl().at(number_of(id));
  return {.info = {.id = id},
          .is_gpu = true,
          .vendor = opencl::nvidia,
          .platform = -1,
          .bus_address = driver.bus_address(number_of(id))};
}

bool clash(const std::string& a, const std::string& b, const GpuDriver& driver) {
  const auto is_numbered = [](const std::string& id) { return id.find(':') != std::string::npos; };
  return (is_opencl(a) || is_opencl(b)) && is_numbered(a) && is_numbered(b) &&
         is_same_card(description_of(a, driver), description_of(b, driver));
}

bool is_usable(const DeviceInfo& device) { return device.problem.empty(); }

}  // namespace

bool is_opencl(const std::string& name) { return name == "opencl" || name.starts_with("opencl:"); }

int number_of(const std::string& id) { return std::stoi(id.substr(id.find(':') + 1)); }

std::vector<DeviceInfo> opencl_devices(const GpuDriver& driver) {
  std::vector<DeviceInfo> devices;
  for (const Description& device : driver.describe_opencl()) devices.push_back(device.info);
  return devices;
}

std::vector<DeviceInfo> opencl_gpus(const GpuDriver& driver, bool beside_cuda) {
  std::vector<Description> all = driver.describe_opencl();
  std::ranges::stable_sort(all, {},
                           [](const Description& gpu) { return std::pair(!is_usable(gpu.info), gpu.is_integrated); });
  std::vector<Description> kept;
  std::vector<DeviceInfo> gpus;
  for (const Description& gpu : all) {
    if (!gpu.is_gpu || (beside_cuda && (gpu.vendor == opencl::nvidia || gpu.is_integrated))) continue;
    const auto displaces = [&](const Description& earlier) {
      return is_same_card(earlier, gpu) || (gpu.is_integrated && !earlier.is_integrated);
    };
    if (std::ranges::any_of(kept, displaces)) continue;
    kept.push_back(gpu);
    gpus.push_back(gpu.info);
  }
  return gpus;
}

std::vector<DeviceInfo> best_of_opencl(const GpuDriver& driver) {
  if (std::vector<DeviceInfo> gpus = opencl_gpus(driver, false); std::ranges::any_of(gpus, is_usable)) return gpus;
  const std::vector<DeviceInfo> all = opencl_devices(driver);
  const auto first = std::ranges::find_if(all, is_usable);
  return first != all.end() ? std::vector{*first} : all;
}

std::vector<DeviceInfo> on_other_cards(std::vector<DeviceInfo> gpus, const Devices& taken, const GpuDriver& driver) {
  std::erase_if(gpus, [&](const DeviceInfo& gpu) {
    return std::ranges::any_of(taken, [&](const auto& device) { return clash(gpu.id, device->id(), driver); });
  });
  return gpus;
}

void require_different_cards(const std::vector<DeviceInfo>& named, const GpuDriver& driver) {
  for (auto later = named.begin(); later != named.end(); ++later) {
    for (auto earlier = named.begin(); earlier != later; ++earlier) {
      if (!clash(earlier->id, later->id, driver)) continue;
      reject("--devices: {} and {} are the same device; name it once", earlier->id, later->id);
    }
  }
}

}  // namespace raymill
