#pragma once

#include <chrono>
#include <mutex>
#include <string_view>
#include <vector>

#include "device/device.hpp"
#include "raymill/run.hpp"

namespace raymill {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds up the time that each stage works, from any thread.
class StageClock {
 public:
  /// Times `work` on one of a stage's `threads`, and returns its seconds.
  template <class Work>
  double time(std::string_view stage, int threads, Index bytes, Work&& work) {
    const Stopwatch watch;
    work();
    const double seconds = watch.seconds();
    add({std::string(stage), seconds / threads, threads, bytes});
    return seconds;
  }

  /// The same for work that ends by waiting for `queue`.
  double time(std::string_view stage, int threads, Index bytes, Queue& queue, const std::function<void()>& work) {
    const double seconds = queue.timed(work);
    add({std::string(stage), seconds / threads, threads, bytes});
    return seconds;
  }

  /// In the order in which they first ended.
  [[nodiscard]] std::vector<StageTime> stages() const {
    const std::scoped_lock lock(mutex_);
    return stages_;
  }

 private:
  void add(const StageTime& part) {
    const std::scoped_lock lock(mutex_);
    for (StageTime& stage : stages_) {
      if (stage.name != part.name) continue;
      stage = {part.name, stage.seconds + part.seconds, std::max(stage.threads, part.threads),
               stage.bytes + part.bytes};
      return;
    }
    stages_.push_back(part);
  }

  mutable std::mutex mutex_;
  std::vector<StageTime> stages_;
};

}  // namespace raymill
