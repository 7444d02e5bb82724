// What the program prints while a job runs.
#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include "raymill/run.hpp"

namespace raymill::cli {

/// Results go to standard output, and all else to standard error, which has a progress bar if it is a terminal.
class Console {
 public:
  /// A `subject` starts each plan and warning.
  explicit Console(bool quiet, const std::string& subject = {});
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Callbacks that print here.
  Control control(std::stop_token stop);

  void warn(std::string_view warning);
  void result(std::string_view text);
  void note(std::string_view line);

 private:
  using Clock = std::chrono::steady_clock;

  void show(const Progress& progress);
  void erase_bar();

  std::string prefix_;
  bool quiet_;
  bool wants_bar_;
  bool bar_drawn_ = false;
  std::string pass_;
  Clock::time_point pass_start_;
  double done_at_start_ = 0;
};

/// Makes this process a daemon's worker, whose consoles also pass on their progress. Call it before any job.
void report_to_daemon(std::function<void(const Progress&)> on_progress);

/// In a worker, the summary gains a note that says so.
std::string with_venue(std::string summary);

/// Throws if standard output did not take all that was printed.
void flush_results();

}  // namespace raymill::cli
