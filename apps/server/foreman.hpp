#pragma once

#include <poll.h>

#include "child.hpp"
#include "job.hpp"
#include "raymill/daemon.hpp"

namespace raymill::server {

/// How long a cancelled job has to tidy up before its worker is killed.
constexpr Seconds time_to_stop{5};

/// Gives the worker one job at a time, and replaces it when it dies, is in doubt or holds too much. Never blocks.
class Foreman {
 public:
  explicit Foreman(ServeOptions options);

  [[nodiscard]] bool is_free() const { return !job_ && !is_dismissed_; }
  [[nodiscard]] bool has_job() const { return job_ != nullptr; }
  [[nodiscard]] Json worker_pid() const { return worker_ && !is_dismissed_ ? Json(worker_->pid()) : Json(); }

  /// Takes a job that has begun.
  void assign(JobPointer job);

  /// Deals with whatever has happened.
  void attend();

  /// Adds what to wait for. False if something will happen that no descriptor shows.
  bool watch(std::vector<pollfd>& watched);

 private:
  void hire();
  void send_job();
  void hear(const Json& message);
  void dismiss();
  void bury(const std::string& fate);

  ServeOptions options_;
  std::optional<Child> worker_;
  bool has_worked_ = false;
  bool is_dismissed_ = false;
  std::optional<Deadline> release_at_;

  JobPointer job_;
  int attempts_ = 0;
  bool was_told_to_stop_ = false;
};

}  // namespace raymill::server
