#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace raymill {

/// Keeps a GPU's queues for their next user, since making one is slow. It must outlive its leases.
template <class GpuQueue>
class IdleQueues {
 public:
  /// `arguments` make a new queue if none is idle.
  template <class... Arguments>
  QueueLease lease(Arguments&... arguments) {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<GpuQueue>(arguments...));
    GpuQueue* queue = idle_.back().release();
    idle_.pop_back();
    return {queue, [this](Queue* released) { keep(static_cast<GpuQueue*>(released)); }};
  }

 private:
  void keep(GpuQueue* queue) {
    queue->drain();
    const std::scoped_lock lock(mutex_);
    idle_.emplace_back(queue);
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<GpuQueue>> idle_;
};

}  // namespace raymill
