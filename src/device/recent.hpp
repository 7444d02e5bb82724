#pragma once

#include <atomic>
#include <chrono>

#include "raymill/array.hpp"

namespace raymill {

/// A reading of free memory that serves for a moment, since taking one costs a good part of a small job.
class RecentBytes {
 public:
  template <class Measure>
  Index get(const Measure& measure) {
    constexpr std::chrono::milliseconds lifetime{20};
    if (const auto now = Clock::now(); now >= expiry_.load()) {
      bytes_ = measure();
      expiry_ = now + lifetime;
    }
    return bytes_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<Index> bytes_ = 0;
  std::atomic<Clock::time_point> expiry_{};
};

}  // namespace raymill
