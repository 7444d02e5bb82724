// Finds GPUs and says what state they are in, without opening any.
#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <unistd.h>

#include "device/cuda/cuda_device.hpp"
#include "device/shared_library.hpp"

namespace raymill::cuda {
namespace {

constexpr std::string_view after_fork =
    "CUDA was started before this process was forked, and does not work in the child; start children with exec or "
    "Python's spawn, or fork before the first GPU job";

DeviceInfo no_gpu(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const auto because = [](std::string_view problem, std::string_view state = "") {
    return DeviceInfo{.id = "cuda", .state = std::string(state), .problem = std::string(problem)};
  };
  if (status == cudaErrorInitializationError)
    return because(fmt::format("CUDA did not start, as happens when {}", after_fork));
  if (driver == 0 || status == cudaErrorStubLibrary) return because("no NVIDIA driver is installed", "absent");
  if (status == cudaErrorNoDevice) return because("there is no GPU, or CUDA_VISIBLE_DEVICES hides them all", "absent");
  if (status == cudaErrorInsufficientDriver) {
    return because(fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}; update the driver",
                               driver / 1000, CUDART_VERSION / 1000));
  }
  return because(cudaGetErrorString(status));
}

DeviceInfo gpu_at(int ordinal) {
  cudaDeviceProp properties{};
  int mode = 0;
  cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, ordinal);
  DeviceInfo info{.id = fmt::format("cuda:{}", ordinal),
                  .name = properties.name,
                  .memory = Index(properties.totalGlobalMem),
                  .mode = mode == cudaComputeModeDefault      ? "shared"
                          : mode == cudaComputeModeProhibited ? "prohibited"
                                                              : "exclusive"};
  if (status != cudaSuccess) {
    info.problem = cudaGetErrorString(status);
  } else if (mode == cudaComputeModeProhibited) {
    info.problem = "its compute mode is prohibited, which only an administrator can change";
  } else if (10 * properties.major + properties.minor < 75) {
    info.problem =
        fmt::format("its compute capability is {}.{}, and raymill needs 7.5", properties.major, properties.minor);
  }
  return info;
}

std::vector<DeviceInfo> discover() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) return {no_gpu(status)};
  std::vector<DeviceInfo> gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus[ordinal] = gpu_at(ordinal);
  return gpus;
}

/// The part of NVIDIA's management library that is needed. It comes with the driver, but its header does not.
struct Nvml {
  struct Memory {
    std::uint64_t total, free, used;
  };
  static constexpr int too_many = 7;

  SharedLibrary library{"libnvidia-ml.so.1"};
  int (*start)() = library.find<int()>("nvmlInit_v2");
  int (*stop)() = library.find<int()>("nvmlShutdown");
  int (*find)(const char*, void**) = library.find<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  int (*memory)(void*, Memory*) = library.find<int(void*, Memory*)>("nvmlDeviceGetMemoryInfo");
  int (*processes)(void*, unsigned*,
                   void*) = library.find<int(void*, unsigned*, void*)>("nvmlDeviceGetComputeRunningProcesses_v3");
};

void add_usage(const Nvml& nvml, int ordinal, DeviceInfo& info) {
  void* gpu = nullptr;
  // A MIG instance shares its bus address with the whole card, whose figures are not its own.
  if (info.name.find("MIG") != std::string::npos || nvml.find(bus_address_of(ordinal).c_str(), &gpu) != 0) return;
  if (Nvml::Memory memory{}; nvml.memory(gpu, &memory) == 0) info.free_memory = Index(memory.free);
  unsigned room = 0;
  const int status = nvml.processes(gpu, &room, nullptr);
  if (status == 0) info.state = "idle";
  if (status == Nvml::too_many) info.state = info.mode == "exclusive" ? "busy" : "in use";
}

}  // namespace

std::vector<DeviceInfo> describe() {
  static const pid_t starter = getpid();
  static const std::vector<DeviceInfo> gpus = discover();
  if (getpid() != starter && gpus.front().id != "cuda") return {{.id = "cuda", .problem = std::string(after_fork)}};
  return gpus;
}

void add_usage(std::vector<DeviceInfo>& gpus) try {
  if (gpus.front().id == "cuda") return;
  const Nvml nvml;
  if (nvml.start() != 0) return;
  for (int ordinal = 0; ordinal < std::ssize(gpus); ++ordinal) add_usage(nvml, ordinal, gpus[ordinal]);
  nvml.stop();
} catch (const Error&) {
  return;  // Containers often lack the library, and the state is then unknown.
}

std::string bus_address_of(int ordinal) {
  std::array<char, 32> address{};
  cudaDeviceGetPCIBusId(address.data(), int(address.size()), ordinal);
  return address.data();
}

}  // namespace raymill::cuda
