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

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = cuda::describe();
  cuda::add_usage(devices);
  devices.insert(devices.begin(), cpu::describe());
  return devices;
}

DevicePool::DevicePool() : driver_{cuda::describe, [](int ordinal) { return cuda::open_device(ordinal); }} {}

DeviceChoice DevicePool::open(const DeviceRequest& request) {
  const std::vector<std::string> names = names_in(request.names);
  if (names.empty()) reject("--devices names no device; give auto, cpu, cuda or cuda:N");
  std::vector<std::string> numbered;
  for (const std::string& name : names) {
    if (name.starts_with("cuda:")) {
      numbered.push_back(name);
    } else if (name != "cpu" && name != "cuda" && (name != "auto" || names.size() > 1)) {
      reject("--devices: unknown device '{}'; give auto alone, or a list of cpu, cuda and cuda:N", name);
    }
  }
  DeviceChoice choice;
  if (!numbered.empty()) add_named(numbered, request, choice);
  for (const std::string& name : names) {
    if (name == "cpu") choice.devices.push_back(cpu::open_device());
    if (name == "cuda" || name == "auto") add_any(request, name == "auto", choice);
  }
  return choice;
}

bool DevicePool::add_usable(const DeviceRequest& request, DeviceChoice& choice) {
  std::vector<DeviceInfo> gpus = dealt_to(request, driver_.describe());
  std::ranges::stable_partition(gpus, [&](const DeviceInfo& gpu) { return already_open(gpu.id) != nullptr; });
  bool busy = false;
  for (Index wanted = std::max<Index>(request.bytes / bytes_per_gpu, 1); wanted > 0 && !gpus.empty();) {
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

void DevicePool::add_any(const DeviceRequest& request, bool cpu_will_do, DeviceChoice& choice) {
  DeviceChoice found;
  for (; add_usable(request, found) && found.devices.empty(); found = {}) {
    if (!request.wait) fail("every GPU is busy ({}); {}", fmt::join(found.warnings, "; "), when_busy);
    pause_for_gpu(request.stop);
  }
  if (found.devices.empty()) {
    if (!cpu_will_do) fail("--devices: {}; try --devices cpu", fmt::join(found.warnings, "; "));
    found.devices = {cpu::open_device()};
    if (driver_.describe().front().state == "absent") found.warnings.clear();
  }
  std::ranges::copy(found.devices, std::back_inserter(choice.devices));
  std::ranges::copy(found.warnings, std::back_inserter(choice.warnings));
}

void DevicePool::add_named(const std::vector<std::string>& names, const DeviceRequest& request, DeviceChoice& choice) {
  const std::vector<DeviceInfo> all = driver_.describe();
  std::vector<DeviceInfo> gpus;
  for (const std::string& name : names) {
    const auto found =
        std::ranges::find_if(all, [&](const DeviceInfo& gpu) { return gpu.id == name || gpu.id == "cuda"; });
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
    const std::shared_ptr<Device> device = driver_.open(std::stoi(gpu.id.substr(gpu.id.find(':') + 1)));
    if (const Index free = device->free_memory(); free < least_free_bytes) {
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
