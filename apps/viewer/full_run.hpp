// "Reconstruct all": one job at a time, on a thread of its own.
#pragma once

#include <mutex>
#include <thread>

#include "raymill/engine.hpp"

namespace raymill::viewer {

struct RunStatus {
  std::string state = "idle";  ///< Then `running`, and `done`, `cancelled` or `failed`.
  std::string message;         ///< The plan, and at the end the summary or the error.
  std::string pass;
  std::string unit;
  double done = 0;
  double total = 0;
  std::vector<std::string> warnings;
};

class FullRun {
 public:
  /// Refuses while a job runs. `work` gives the summary.
  void start(std::function<std::string(const Control&)> work);

  void cancel();
  [[nodiscard]] RunStatus status() const;

 private:
  void run(const std::function<std::string(const Control&)>& work, const std::stop_token& stop);

  mutable std::mutex mutex_;
  RunStatus status_;
  std::jthread thread_;  // Last, so that it is stopped and joined first.
};

}  // namespace raymill::viewer
