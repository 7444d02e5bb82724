#include "device/device.hpp"

#include <chrono>

#include "core/fail.hpp"
#include "device/backends.hpp"

namespace raymill {

double Queue::timed(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void refuse_opencl(const Device& device, std::string_view kernel) {
  if (device.backend() != Backend::opencl) return;
  reject("--devices: {} cannot run this job, whose {} uses CUDA or the CPU", device.id(), kernel);
}

}  // namespace raymill
