// A job as the daemon knows it, and the queue.
#pragma once

#include <array>
#include <deque>
#include <memory>

#include "channel.hpp"
#include "raymill/array.hpp"

namespace raymill::server {

/// A request that is turned down. `code` is for programs.
class Refusal : public Error {
 public:
  Refusal(const char* code, const std::string& message) : Error(message), code(code) {}
  const char* code;
};

enum class State : std::uint8_t { queued, running, done, failed, cancelled };

/// The end of what a job prints on one stream.
struct Capture {
  Descriptor pipe;
  std::string text;
  bool is_cut = false;

  /// Returns the end to write to.
  Descriptor open();
  void read();
};

struct Job {
  Index id = 0;
  std::string source;  ///< `command`, `api` or `watch`.
  Words arguments;
  std::string folder;
  unsigned umask = 0;
  std::vector<Descriptor> files;  ///< Until it starts: standard output and error, and a command's working folder.

  State state = State::queued;
  Index revision = 0;  ///< Grows with each change that a follower should hear of.
  Clock::time_point start;
  double seconds = 0;
  std::optional<Clock::time_point> cancelled_at;
  Json progress;
  int status = 0;
  std::string error;  ///< Why it ended, if it could not say so itself.
  std::array<Capture, 2> captures;

  [[nodiscard]] bool is_command() const { return source == "command"; }
  [[nodiscard]] bool is_over() const { return state != State::queued && state != State::running; }

  void begin();
  void cancel();
  void end(int exit_status, std::string cause = {});

  /// Without the arguments and what it printed, which may be long.
  [[nodiscard]] Json brief() const;
};

using JobPointer = std::shared_ptr<Job>;

class Queue {
 public:
  explicit Queue(Index most_waiting) : most_waiting_(most_waiting) {}

  /// Gives it a number, and forgets the oldest that are over.
  JobPointer add(Job job);
  [[nodiscard]] JobPointer find(Index id) const;
  [[nodiscard]] JobPointer first_waiting() const;
  [[nodiscard]] Index ahead_of(const Job& job) const;
  [[nodiscard]] const std::deque<JobPointer>& all() const { return jobs_; }

 private:
  Index most_waiting_;
  Index last_id_ = 0;
  std::deque<JobPointer> jobs_;
};

/// One line on the daemon's standard error.
void log(std::string_view line);

}  // namespace raymill::server
