// A GPU that is really the CPU, with the faults and the pace that a test asks for. It sits beneath the device
// interface, so the engine stages, uploads and downloads as it would for a real one.
#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "device/cpu/cpu_device.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::test {

class FakeGpu final : public Device {
 public:
  explicit FakeGpu(int ordinal, Index memory = Index{1} << 30)
      : ordinal_(ordinal), memory_(memory), real_room(memory) {}

  [[nodiscard]] Backend backend() const override { return Backend::cpu; }
  [[nodiscard]] std::string id() const override {
    const int number = ordinal_ - opencl::first_gpu_number;
    return number >= 0 ? "opencl:" + std::to_string(number) : "cuda:" + std::to_string(ordinal_);
  }
  [[nodiscard]] int gpu() const override { return ordinal_; }
  [[nodiscard]] Index free_memory() const override { return memory_; }
  [[nodiscard]] std::optional<Index> largest_allocation() const override { return largest; }

  Buffer allocate(Index bytes) override {
    act();
    const Index now = held += bytes;
    if (now > real_room) {
      held -= bytes;
      throw DeviceError(DeviceError::Cause::out_of_memory, id() + " is out of memory");
    }
    for (Index seen = most_held; seen < now && !most_held.compare_exchange_weak(seen, now);) {
    }
    const auto memory = std::make_shared<Buffer>(cpu::allocate(bytes));
    return {memory->get(), [this, bytes, memory](std::byte* /*data*/) { held -= bytes; }};
  }

  Buffer allocate_staging(Index bytes) override { return cpu::allocate(bytes); }
  QueueLease lease_queue() override { return {new FakeQueue(*this), std::default_delete<Queue>()}; }

 private:
  class FakeQueue final : public Queue {
   public:
    explicit FakeQueue(FakeGpu& gpu) : gpu_(gpu), real_(cpu::open_device()->lease_queue()) {}

    void copy(const ConstArray& from, const Array& to) override {
      gpu_.act();
      real_->copy(from, to);
    }
    void zero(void* data, Index bytes) override { real_->zero(data, bytes); }
    void submit(const std::function<void()>& work, const std::stop_token& stop) override {
      gpu_.act();
      while (gpu_.stalled && !stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      real_->submit(work, stop);
    }
    void follow(const ConstArray& /*array*/) override {}
    void wait() override { gpu_.act(); }

   private:
    FakeGpu& gpu_;
    QueueLease real_;
  };

  /// As on a real GPU, a fault is sticky.
  void act() {
    if (actions++ >= lifetime) throw DeviceError(DeviceError::Cause::failed, id() + " fell off the bus");
  }

  int ordinal_;
  Index memory_;

 public:
  Index real_room;                                     ///< Less than it reports, where others have taken some.
  Index lifetime = std::numeric_limits<Index>::max();  ///< Calls that succeed.
  std::atomic<bool> stalled = false;                   ///< Kernels never end, unless they are stopped.
  std::optional<Index> largest;
  std::atomic<Index> actions = 0;
  std::atomic<Index> held = 0;
  std::atomic<Index> most_held = 0;
};

}  // namespace raymill::test
