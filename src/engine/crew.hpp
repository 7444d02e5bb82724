#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "raymill/run.hpp"

namespace raymill {

/// The threads of one pass. The first failure in any of them, or the caller's request, stops them all and is what
/// every wait then throws. Progress is reported while the thread that made the crew waits.
class Crew {
 public:
  Crew(const Control& control, const Progress& goal);

  /// Stops the crew with `work`'s exception, if it throws.
  void attempt(const std::function<void()>& work) noexcept;

  /// Waits until `ready`, which is asked again after every `wake`.
  void wait(const std::function<bool()>& ready);
  void wake();

  /// Sleeps, unless the crew stops.
  void pause(std::chrono::microseconds time);

  /// Throws if the crew has stopped.
  void check() {
    wait([] { return true; });
  }

  /// `share` is a fraction of the whole pass.
  void advance(double share) { done_ += share * goal_.total; }
  void report_end() const;
  [[nodiscard]] std::stop_token stop_token() const { return stop_.get_token(); }

  /// Runs `work` on `count` threads, or on this one if that is 1, and returns when all have ended.
  void run_together(int count, const std::function<void(int thread)>& work);

 private:
  using Clock = std::chrono::steady_clock;

  void stop_with(const std::exception_ptr& failure);

  const Control& control_;
  Progress goal_;
  std::atomic<double> done_ = 0;
  std::thread::id leader_ = std::this_thread::get_id();
  Clock::time_point next_report_ = Clock::now();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_cancel_;
};

}  // namespace raymill
