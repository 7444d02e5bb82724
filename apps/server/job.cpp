#include "job.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "../cli/console.hpp"

namespace raymill::server {
namespace {

constexpr std::size_t most_captured = 32U << 10U;
constexpr Index most_remembered = 200;

const char* name_of(State state) {
  return std::array{"queued", "running", "done", "failed", "cancelled"}.at(static_cast<std::size_t>(state));
}

std::string_view last_line_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

Descriptor Capture::open() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  pipe = Descriptor(ends[0]);
  fcntl(*pipe, F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

void Capture::read() {
  std::array<char, 4096> bytes;
  while (pipe) {
    const ssize_t count = ::read(*pipe, bytes.data(), bytes.size());
    if (count == 0) pipe = {};
    if (count <= 0) return;
    text.append(bytes.data(), count);
    is_cut |= text.size() > most_captured;
    text.erase(0, text.size() - std::min(text.size(), most_captured));
  }
}

void Job::begin() {
  state = State::running;
  start = Clock::now();
  ++revision;
}

void Job::cancel() {
  if (is_over() || cancelled_at) return;
  cancelled_at = Clock::now();
  if (state == State::queued) end(EXIT_FAILURE, Cancelled().what());
}

void Job::end(int exit_status, std::string cause) {
  if (state == State::running) seconds = Seconds(Clock::now() - start).count();
  status = exit_status;
  error = std::move(cause);
  state = status == EXIT_SUCCESS ? State::done : cancelled_at ? State::cancelled : State::failed;
  progress = nullptr;
  ++revision;
  files.clear();
  for (Capture& capture : captures) {
    capture.read();
    capture.pipe = {};
  }
  if (is_command() && error.empty()) return;
  const std::string_view said = error.empty() ? last_line_of(captures[state == State::done ? 0 : 1].text) : error;
  const std::string scan = source == "watch" ? " (" + arguments.at(1) + ")" : "";
  log(fmt::format("job {}{} {}: {}", id, scan, name_of(state), said));
}

Json Job::brief() const {
  Json job{{"id", id}, {"source", source}, {"state", name_of(state)}};
  if (!progress.is_null()) job["progress"] = progress;
  if (state != State::queued) job["seconds"] = is_over() ? seconds : Seconds(Clock::now() - start).count();
  if (is_over()) job["status"] = status;
  if (!error.empty()) job["error"] = error;
  return job;
}

JobPointer Queue::add(Job job) {
  if (std::ranges::count(jobs_, State::queued, &Job::state) >= most_waiting_) {
    throw Refusal("queue_full",
                  fmt::format("the daemon's queue is full, at {} jobs; see serve --queue", most_waiting_));
  }
  Index surplus = std::ranges::count_if(jobs_, &Job::is_over) - most_remembered;
  std::erase_if(jobs_, [&](const JobPointer& old) { return old->is_over() && surplus-- > 0; });
  job.id = ++last_id_;
  return jobs_.emplace_back(std::make_shared<Job>(std::move(job)));
}

JobPointer Queue::find(Index id) const {
  const auto found = std::ranges::find(jobs_, id, &Job::id);
  if (found != jobs_.end()) return *found;
  throw Refusal("unknown_job", fmt::format("there is no job {}; the last {} to end are kept", id, most_remembered));
}

JobPointer Queue::first_waiting() const {
  const auto found = std::ranges::find(jobs_, State::queued, &Job::state);
  return found == jobs_.end() ? nullptr : *found;
}

Index Queue::ahead_of(const Job& job) const {
  return std::ranges::count_if(jobs_, [&](const JobPointer& other) { return other->id < job.id && !other->is_over(); });
}

void log(std::string_view line) { cli::Console(false).note("raymill: " + printable(line)); }

}  // namespace raymill::server
