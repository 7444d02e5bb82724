#include "device/cuda/cuda_device.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>

#include "device/affinity.hpp"
#include "device/block_cache.hpp"
#include "device/cuda/held.hpp"
#include "device/cuda/queue.hpp"
#include "device/idle_queues.hpp"
#include "device/recent.hpp"

namespace raymill::cuda {
namespace {

std::filesystem::path cores_file_of(int ordinal) {
  std::string address = bus_address_of(ordinal);
  for (char& letter : address) letter = char(std::tolower(letter));
  return "/sys/bus/pci/devices/" + address + "/local_cpus";
}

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
        near_(cores_file_of(ordinal)),
        memory_(cache_of([](void** block, Index bytes) { return cudaMalloc(block, bytes); }, cudaFree,
                         "taking GPU memory")),
        staging_(cache_of([](void** block, Index bytes) { return cudaHostAlloc(block, bytes, cudaHostAllocDefault); },
                          cudaFreeHost, "pinning host memory")) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] std::string id() const override { return context_.id(); }
  [[nodiscard]] int gpu() const override { return context_.ordinal(); }
  [[nodiscard]] int capability() const { return capability_; }

  [[nodiscard]] Index free_memory() const override {
    return free_.get([this] {
      const Context::Scope scope(context_);
      std::size_t free = 0;
      std::size_t total = 0;
      context_.check(cudaMemGetInfo(&free, &total), "measuring its memory");
      return Index(free) + memory_.idle_bytes();
    });
  }

  void move_thread_near() const override { near_.move_thread(); }
  Buffer allocate(Index bytes) override { return memory_.allocate(bytes); }
  Buffer allocate_staging(Index bytes) override { return staging_.allocate(bytes); }

  [[nodiscard]] Held held() const {
    const Context::Scope scope(context_);
    return {gpu(), cudaDeviceSynchronize() != cudaSuccess, memory_.idle_bytes()};
  }

  QueueLease lease_queue() override { return queues_.lease(context_, ffts_); }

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

  Context context_;
  int capability_;
  NearCores near_;
  BlockCache memory_;
  BlockCache staging_;
  mutable RecentBytes free_;
  FftCache ffts_;
  IdleQueues<CudaQueue> queues_;
};

/// One for each GPU and capability, so that different GPUs open at the same time.
struct Opening {
  std::mutex mutex;
  std::weak_ptr<Device> device;
};

struct Openings {
  std::mutex mutex;
  std::map<std::pair<int, int>, Opening> all;
};

Openings& openings() {
  static Openings only;
  return only;
}

Opening& opening_of(int ordinal, int capability) {
  const std::scoped_lock lock(openings().mutex);
  return openings().all[{ordinal, capability}];
}

}  // namespace

std::shared_ptr<Device> open_device(int ordinal, int greatest_capability) {
  const int capability = std::min(read_capability(ordinal), greatest_capability);
  Opening& opening = opening_of(ordinal, capability);
  const std::scoped_lock lock(opening.mutex);
  if (auto device = opening.device.lock()) return device;
  auto device = std::make_shared<CudaDevice>(ordinal, capability);
  opening.device = device;
  return device;
}

std::vector<Held> held_gpus() {
  std::vector<Held> gpus;
  const std::scoped_lock lock(openings().mutex);
  for (auto& [key, opening] : openings().all) {
    const std::scoped_lock opened(opening.mutex);
    if (const auto device = opening.device.lock()) gpus.push_back(static_cast<const CudaDevice&>(*device).held());
  }
  return gpus;
}

int capability_of(const Device& device) { return static_cast<const CudaDevice&>(device).capability(); }

}  // namespace raymill::cuda
