#include "device/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <condition_variable>
#include <future>
#include <sstream>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cards.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"

namespace raymill {
namespace {

// One GPU moves this much in about the time that another takes to open.
constexpr Index bytes_per_gpu = Index{2} << 30;
constexpr Index least_free_bytes = Index{512} << 20;  // With less, a GPU counts as busy.
constexpr std::string_view when_busy = "give --wait-for-gpu to wait, or --devices cpu";

std::vector<std::string> names_in(std::string_view text) {
  std::string squeezed;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) squeezed += char(std::tolower(letter));
  }
  std::vector<std::string> names;
  std::istringstream list(squeezed);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

void pause_for_gpu(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
  if (stop.stop_requested()) throw Cancelled();
}

/// With more processes than GPUs, they double up.
std::vector<DeviceInfo> dealt_to(const DeviceRequest& request, const std::vector<DeviceInfo>& gpus) {
  if (request.sharers > std::ssize(gpus) && std::ranges::count(gpus, "exclusive", &DeviceInfo::mode) > 0) {
    reject("{} ranks on this node cannot share its {} GPUs, which are in exclusive mode; start one rank for each GPU",
           request.sharers, gpus.size());
  }
  std::vector<DeviceInfo> hand;
  for (std::size_t i = request.share % gpus.size(); i < gpus.size(); i += request.sharers) hand.push_back(gpus[i]);
  return hand;
}

Index gpus_wanted(const DeviceRequest& request) { return std::max<Index>(request.bytes / bytes_per_gpu, 1); }

GpuDriver installed_drivers() {
  return {.describe = cuda::describe,
          .open = [](int ordinal) { return cuda::open_device(ordinal); },
          .bus_address = cuda::bus_address_of,
          .may_have_opencl_gpu = opencl::may_have_gpu,
          .describe_opencl = opencl::describe,
          .open_opencl = opencl::open_device};
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = cuda::describe();
  cuda::add_usage(devices);
  devices.insert(devices.begin(), cpu::describe());
  for (const opencl::Description& device : opencl::describe()) devices.push_back(device.info);
  return devices;
}

DevicePool::DevicePool() : DevicePool(installed_drivers()) {}

DevicePool::DevicePool(GpuDriver driver) : driver_(std::move(driver)), open_{{"cpu", cpu::open_device()}} {}

DeviceChoice DevicePool::open(const DeviceRequest& request) {
  const std::vector<std::string> names = names_in(request.names);
  if (names.empty()) reject("--devices names no device; give auto, cpu, cuda, cuda:N, opencl or opencl:N");
  std::vector<std::string> numbered;
  for (const std::string& name : names) {
    if (is_opencl(name) && !request.opencl) {
      reject(
          "--devices {}: OpenCL reconstructs and corrects scans; registration, HOG and the projectors use CUDA or "
          "the CPU",
          name);
    }
    if (name.starts_with("cuda:") || name.starts_with("opencl:")) {
      numbered.push_back(name);
    } else if (name != "cpu" && name != "cuda" && name != "opencl" && (name != "auto" || names.size() > 1)) {
      reject("--devices: unknown device '{}'; give auto alone, or a list of cpu, cuda, cuda:N, opencl and opencl:N",
             name);
    }
  }
  DeviceChoice choice;
  if (!numbered.empty()) add_named(numbered, request, choice);
  for (const std::string& name : names) {
    if (name == "cpu") choice.devices.push_back(already_open("cpu"));
    if (name == "cuda" || name == "auto") add_any(name, request, choice);
  }
  // Last, so that CUDA has the cards that both can use.
  if (std::ranges::count(names, "opencl") > 0) add_any("opencl", request, choice);
  return choice;
}

bool DevicePool::add_usable(std::vector<DeviceInfo> gpus, const DeviceRequest& request, DeviceChoice& choice) {
  if (gpus.empty()) return false;
  gpus = dealt_to(request, gpus);
  std::ranges::stable_partition(gpus, [&](const DeviceInfo& gpu) { return already_open(gpu.id) != nullptr; });
  bool busy = false;
  for (Index wanted = gpus_wanted(request) - std::ssize(choice.devices); wanted > 0 && !gpus.empty();) {
    const std::vector<DeviceInfo> tried(gpus.begin(), gpus.begin() + std::min(wanted, std::ssize(gpus)));
    gpus.erase(gpus.begin(), gpus.begin() + std::ssize(tried));
    for (const Attempt& result : open_together(tried)) {
      busy |= result.busy;
      if (result.device) {
        choice.devices.push_back(result.device);
        --wanted;
      } else {
        choice.warnings.push_back(result.problem);
      }
    }
  }
  return busy;
}

bool DevicePool::add_kind(const std::string& kind, const DeviceRequest& request, const Devices& taken,
                          DeviceChoice& found) {
  if (kind == "opencl") return add_usable(on_other_cards(best_of_opencl(driver_), taken, driver_), request, found);
  std::vector<DeviceInfo> gpus = on_other_cards(driver_.describe(), taken, driver_);
  if (kind == "cuda") return add_usable(gpus, request, found);

  std::erase_if(gpus, [](const DeviceInfo& gpu) { return gpu.state == "absent"; });
  const bool busy = add_usable(gpus, request, found);
  const bool beside_cuda = busy || !found.devices.empty();
  // Starting OpenCL starts every driver that is installed, so it waits until one may have something to add.
  if (!request.opencl || std::ssize(found.devices) >= gpus_wanted(request) ||
      !driver_.may_have_opencl_gpu(beside_cuda)) {
    return busy;
  }
  return add_usable(opencl_gpus(driver_, beside_cuda), request, found) || busy;
}

void DevicePool::add_any(const std::string& kind, const DeviceRequest& request, DeviceChoice& choice) {
  DeviceChoice found;
  for (; add_kind(kind, request, choice.devices, found) && found.devices.empty(); found = {}) {
    if (!request.wait) fail("every GPU is busy ({}); {}", fmt::join(found.warnings, "; "), when_busy);
    pause_for_gpu(request.stop);
  }
  if (found.devices.empty() && kind != "auto" && !found.warnings.empty()) {
    fail("--devices: {}; try --devices cpu", fmt::join(found.warnings, "; "));
  }
  if (found.devices.empty() && kind == "auto") {
    found.devices = {already_open("cpu")};
  }
  std::ranges::copy(found.devices, std::back_inserter(choice.devices));
  std::ranges::copy(found.warnings, std::back_inserter(choice.warnings));
}

void DevicePool::add_named(const std::vector<std::string>& names, const DeviceRequest& request, DeviceChoice& choice) {
  std::vector<DeviceInfo> gpus;
  for (const std::string& name : names) {
    const std::vector<DeviceInfo> all = is_opencl(name) ? opencl_devices(driver_) : driver_.describe();
    const auto found = std::ranges::find_if(
        all, [&](const DeviceInfo& gpu) { return gpu.id == name || name.starts_with(gpu.id + ':'); });
    if (found == all.end() && is_opencl(name)) {
      reject("--devices: there is no {}; the last here is {}, as raymill devices shows", name, all.back().id);
    }
    if (found == all.end()) {
      reject("--devices: there is no {}; the last GPU here is {}, counting only those in CUDA_VISIBLE_DEVICES", name,
             all.back().id);
    }
    if (request.sharers > 1 && request.wait && found->mode == "exclusive") {
      reject("--devices {} would make this node's ranks wait for each other, as it is in exclusive mode; give auto",
             name);
    }
    gpus.push_back(*found);
  }
  require_different_cards(gpus, driver_);
  std::vector<Attempt> results = open_together(gpus);
  while (request.wait && std::ranges::any_of(results, &Attempt::busy)) {
    // Two jobs that each kept one of the same pair would wait for ever.
    results.clear();
    {
      const std::scoped_lock lock(mutex_);
      for (const DeviceInfo& gpu : gpus) open_.erase(gpu.id);
    }
    pause_for_gpu(request.stop);
    results = open_together(gpus);
  }
  for (const Attempt& result : results) {
    if (!result.device) fail("--devices: {}; {}", result.problem, result.busy ? when_busy : "try --devices cpu");
    choice.devices.push_back(result.device);
  }
}

std::vector<DevicePool::Attempt> DevicePool::open_together(const std::vector<DeviceInfo>& gpus) {
  std::vector<std::future<Attempt>> attempts;
  for (const DeviceInfo& gpu : gpus) {
    const bool slow = gpus.size() > 1 && !already_open(gpu.id);
    attempts.push_back(std::async(slow ? std::launch::async : std::launch::deferred, [&] { return attempt(gpu); }));
  }
  std::vector<Attempt> results;
  results.reserve(attempts.size());
  for (auto& future : attempts) results.push_back(future.get());
  return results;
}

DevicePool::Attempt DevicePool::attempt(const DeviceInfo& gpu) {
  const auto unusable = [&](std::string_view why, bool busy) {
    return Attempt{nullptr, fmt::format("cannot use {}: {}", gpu.id, why), busy};
  };
  if (!gpu.problem.empty()) return unusable(gpu.problem, false);
  if (auto device = already_open(gpu.id)) return {device};
  try {
    const std::shared_ptr<Device> device = (is_opencl(gpu.id) ? driver_.open_opencl : driver_.open)(number_of(gpu.id));
    if (const Index free = device->free_memory(); free < least_free_bytes) {
      if (is_opencl(gpu.id)) return unusable(fmt::format("it has only {} of memory", bytes_text(free)), false);
      return unusable(fmt::format("others hold all but {} of its memory", bytes_text(free)), true);
    }
    const std::scoped_lock lock(mutex_);
    return {open_.try_emplace(gpu.id, device).first->second};
  } catch (const DeviceError& error) {
    if (error.cause == DeviceError::Cause::failed) return unusable(error.what(), false);
    return unusable(error.cause == DeviceError::Cause::busy ? "it is in exclusive mode, and another process holds it"
                                                            : "others hold all of its memory",
                    true);
  } catch (const Error& error) {
    return unusable(error.what(), false);
  }
}

std::shared_ptr<Device> DevicePool::already_open(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = open_.find(id);
  return found != open_.end() ? found->second : nullptr;
}

}  // namespace raymill
