#include "device/cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "device/block_cache.hpp"
#include "device/cuda/queue.hpp"

namespace raymill::cuda {
namespace {

constexpr int oldest_capability = 75;

int read_capability(int ordinal) {
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal);
  return 10 * major + minor;
}

class CudaDevice final : public Device {
 public:
  CudaDevice(int ordinal, int capability)
      : context_(ordinal),
        capability_(capability),
        memory_(cache_of([](void** block, Index bytes) { return cudaMalloc(block, bytes); }, cudaFree,
                         "taking GPU memory")),
        staging_(cache_of([](void** block, Index bytes) { return cudaHostAlloc(block, bytes, cudaHostAllocDefault); },
                          cudaFreeHost, "pinning host memory")) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] std::string id() const override { return context_.id(); }
  [[nodiscard]] int gpu() const override { return context_.ordinal(); }
  [[nodiscard]] int capability() const { return capability_; }

  [[nodiscard]] Index free_memory() const override {
    const Context::Scope scope(context_);
    std::size_t free = 0;
    std::size_t total = 0;
    context_.check(cudaMemGetInfo(&free, &total), "measuring its memory");
    return Index(free) + memory_.idle_bytes();
  }

  Buffer allocate(Index bytes) override { return memory_.allocate(bytes); }
  Buffer allocate_staging(Index bytes) override { return staging_.allocate(bytes); }

  QueueLease lease_queue() override {
    return {idle_or_new_queue().release(), [this](Queue* queue) {
              gpu_queue(*queue).drain();
              const std::scoped_lock lock(mutex_);
              idle_queues_.emplace_back(queue);
            }};
  }

 private:
  BlockCache cache_of(cudaError_t (*take)(void**, Index), cudaError_t (*free)(void*), const char* doing) {
    return {[this, take, doing](Index bytes) {
              const Context::Scope scope(context_);
              void* block = nullptr;
              context_.check(take(&block, std::max<Index>(bytes, 1)), doing);
              return static_cast<std::byte*>(block);
            },
            [this, free](std::byte* block) {
              const Context::Scope scope(context_);
              free(block);
            }};
  }

  std::unique_ptr<Queue> idle_or_new_queue() {
    const std::scoped_lock lock(mutex_);
    if (idle_queues_.empty()) return std::make_unique<CudaQueue>(context_, ffts_);
    std::unique_ptr<Queue> queue = std::move(idle_queues_.back());
    idle_queues_.pop_back();
    return queue;
  }

  Context context_;
  int capability_;
  BlockCache memory_;
  BlockCache staging_;
  FftCache ffts_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Queue>> idle_queues_;
};

std::string why_no_gpu(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status != cudaErrorInsufficientDriver) return cudaGetErrorString(status);
  return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}", driver / 1000,
                     CUDART_VERSION / 1000);
}

}  // namespace

std::vector<DeviceInfo> describe() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return {{.id = "cuda", .problem = why_no_gpu(status)}};
  }
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    const cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
    DeviceInfo info{fmt::format("cuda:{}", ordinal), properties.name, Index(properties.totalGlobalMem)};
    if (status != cudaSuccess) {
      info.problem = cudaGetErrorString(status);
    } else if (read_capability(ordinal) < oldest_capability) {
      info.problem =
          fmt::format("its compute capability is {}.{}, and raymill needs 7.5", properties.major, properties.minor);
    }
    devices.push_back(info);
  }
  return devices;
}

std::shared_ptr<Device> open_device(int ordinal, int greatest_capability) {
  std::future<void> cufft = std::async(std::launch::async, load_cufft);
  auto device = std::make_shared<CudaDevice>(ordinal, std::min(read_capability(ordinal), greatest_capability));
  cufft.get();
  return device;
}

int capability_of(const Device& device) { return static_cast<const CudaDevice&>(device).capability(); }

}  // namespace raymill::cuda
