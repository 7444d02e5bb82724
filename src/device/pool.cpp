#include "device/pool.hpp"

#include <fmt/format.h>

#include <cctype>
#include <sstream>

#include "core/fail.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

namespace raymill {
namespace {

std::string squeezed(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) result += char(std::tolower(letter));
  }
  return result;
}

/// The devices that one name stands for.
std::vector<std::string> ids_of(const std::string& name) {
  if (name == "cpu") return {name};
  if (!name.starts_with("cuda")) reject("--devices: unknown device '{}'; give auto, cpu, cuda or cuda:N", name);
  std::vector<std::string> found;
  std::vector<std::string> all;
  for (const DeviceInfo& gpu : cuda::describe()) {
    all.push_back(gpu.id);
    if (name != "cuda" && name != gpu.id && gpu.id != "cuda") continue;
    if (!gpu.problem.empty()) fail("--devices: cannot use {}: {}; try --devices cpu", name, gpu.problem);
    found.push_back(gpu.id);
  }
  if (found.empty()) reject("--devices: there is no {}; the GPUs here are {}", name, fmt::join(all, ", "));
  return found;
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = cuda::describe();
  devices.insert(devices.begin(), cpu::describe());
  return devices;
}

DeviceChoice DevicePool::open(std::string_view names) {
  std::istringstream list(squeezed(names));
  const std::scoped_lock lock(mutex_);
  if (list.str() == "auto") return open_best();
  DeviceChoice choice;
  for (std::string name; std::getline(list, name, ',');) {
    for (const std::string& id : open_.contains(name) ? std::vector{name} : ids_of(name)) {
      choice.devices.push_back(open_one(id));
    }
  }
  if (choice.devices.empty()) reject("--devices names no device; give auto, cpu, cuda or cuda:N");
  return choice;
}

DeviceChoice DevicePool::open_best() {
  DeviceChoice choice;
  for (const DeviceInfo& gpu : cuda::describe()) {
    if (gpu.id == "cuda") break;
    try {
      if (!gpu.problem.empty()) fail("{}", gpu.problem);
      choice.devices = {open_one(gpu.id)};
      return choice;
    } catch (const Error& error) {
      choice.warnings.push_back(fmt::format("not using {}: {}", gpu.id, error.what()));
    }
  }
  choice.devices = {open_one("cpu")};
  return choice;
}

std::shared_ptr<Device> DevicePool::open_one(const std::string& id) {
  if (const auto found = open_.find(id); found != open_.end()) return found->second;
  return open_[id] = id == "cpu" ? cpu::open_device() : cuda::open_device(std::stoi(id.substr(id.find(':') + 1)));
}

}  // namespace raymill
