// What the engine and the kernels know of a processor: memory and queues, and no mathematics.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "raymill/array.hpp"
#include "raymill/error.hpp"

namespace raymill {

enum class Backend : std::uint8_t { cpu, cuda, opencl };

/// A fault of one device, which others may not have.
class DeviceError : public Error {
 public:
  enum class Cause : std::uint8_t { failed, busy, out_of_memory };

  DeviceError(Cause cause, const std::string& message) : Error(message), cause(cause) {}

  Cause cause;
};

/// Memory aligned to 256 bytes. It must not outlive its device.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// Work in order. A GPU's calls return before the work is done; the CPU's do it at once. One thread at a time.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Between arrays of one shape and type, each on the host or on this queue's device.
  virtual void copy(const ConstArray& from, const Array& to) = 0;
  virtual void zero(void* data, Index bytes) = 0;

  /// Runs `work`, which may launch kernels, and leaves the calling thread's device as it was.
  /// After a request to stop, kernels may leave their work undone.
  virtual void submit(const std::function<void()>& work, const std::stop_token& stop) = 0;
  void submit(const std::function<void()>& work) { submit(work, {}); }

  /// Orders what follows after the work that the array's owner has queued.
  virtual void follow(const ConstArray& array) = 0;
  virtual void wait() = 0;

  /// The seconds that `work` takes, by the device's own clock where that is at hand. It must end with a `wait`.
  virtual double timed(const std::function<void()>& work);
};

/// Waits for its work when released.
using QueueLease = std::unique_ptr<Queue, std::function<void(Queue*)>>;

/// Any number of threads may share one.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual std::string id() const = 0;

  /// The `gpu` of arrays in this device's memory.
  [[nodiscard]] virtual int gpu() const = 0;
  [[nodiscard]] bool is_gpu() const { return gpu() != on_host; }
  [[nodiscard]] virtual Index free_memory() const = 0;

  /// The most that `allocate` gives at once, where that is limited.
  [[nodiscard]] virtual std::optional<Index> largest_allocation() const { return std::nullopt; }

  /// Keeps the calling thread, which is the engine's own, on the cores nearest to the device.
  virtual void move_thread_near() const {}

  virtual Buffer allocate(Index bytes) = 0;

  /// Host memory that queues copy to and from at full speed.
  virtual Buffer allocate_staging(Index bytes) = 0;
  virtual QueueLease lease_queue() = 0;
};

}  // namespace raymill
