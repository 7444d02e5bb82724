#include "device/opencl/opencl_device.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "device/affinity.hpp"
#include "device/block_cache.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/idle_queues.hpp"
#include "device/opencl/discovery.hpp"
#include "device/opencl/queue.hpp"

namespace raymill::opencl {
namespace {

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(int number)
      : description_(found_at(number).description),
        context_(number),
        near_("/sys/bus/pci/devices/" + description_.bus_address + "/local_cpus"),
        memory_(context_),
        programs_(context_),
        blocks_(std::bind_front(&Memory::take, &memory_), std::bind_front(&Memory::free, &memory_)),
        staging_(std::bind_front(&Memory::take_staging, &memory_), std::bind_front(&Memory::free, &memory_)) {}

  [[nodiscard]] Backend backend() const override { return Backend::opencl; }
  [[nodiscard]] std::string id() const override { return context_.id(); }
  [[nodiscard]] int gpu() const override { return context_.gpu(); }
  [[nodiscard]] const Limits& limits() const { return context_.limits(); }
  [[nodiscard]] std::optional<Index> largest_allocation() const override { return limits().largest_allocation; }

  /// OpenCL does not say what other programs hold. Of memory that is the host's, a job's own budget takes half.
  [[nodiscard]] Index free_memory() const override {
    const Index room = limits().memory - memory_.taken_bytes() + blocks_.idle_bytes();
    return description_.is_integrated || !limits().is_gpu ? std::min(room, cpu::available_memory() / 2) : room;
  }

  void move_thread_near() const override { near_.move_thread(); }

  /// Only a GPU's memory is slow to take. Elsewhere a buffer is fresh and of just its size, which Oclgrind needs.
  Buffer allocate(Index bytes) override {
    if (limits().is_gpu) return blocks_.allocate(bytes);
    return {memory_.take(bytes), std::bind_front(&Memory::free, &memory_)};
  }

  Buffer allocate_staging(Index bytes) override { return staging_.allocate(bytes); }

  QueueLease lease_queue() override { return queues_.lease(context_, memory_, programs_); }

 private:
  Description description_;
  Context context_;
  NearCores near_;
  Memory memory_;
  Programs programs_;
  BlockCache blocks_;
  BlockCache staging_;
  IdleQueues<OpenClQueue> queues_;
};

}  // namespace

std::shared_ptr<Device> open_device(int number) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Device>> opened;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Device> device = opened[number].lock();
  if (!device) opened[number] = device = std::make_shared<OpenClDevice>(number);
  return device;
}

const Limits& limits_of(const Device& device) { return static_cast<const OpenClDevice&>(device).limits(); }

}  // namespace raymill::opencl
