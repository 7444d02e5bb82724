#include "foreman.hpp"

#include <fmt/core.h>

namespace raymill::server {

Foreman::Foreman(ServeOptions options) : options_(std::move(options)) { hire(); }

void Foreman::hire() {
  worker_.emplace(worker_role);
  has_worked_ = false;
  worker_->channel().send({{"warm", options_.warm}, {"keep_gpus", options_.keep_gpus}});
}

void Foreman::assign(JobPointer job) {
  job_ = std::move(job);
  attempts_ = 0;
  release_at_.reset();
  send_job();
}

void Foreman::send_job() try {
  ++attempts_;
  was_told_to_stop_ = false;
  if (!worker_) hire();
  if (job_->files.empty()) {
    for (Capture& capture : job_->captures) job_->files.push_back(capture.open());
  }
  std::vector<int> files;
  for (const Descriptor& file : job_->files) files.push_back(*file);
  worker_->channel().send({{"arguments", to_exact(job_->arguments)}, {"folder", job_->folder}, {"umask", job_->umask}},
                          std::move(files));
} catch (const Error& error) {
  std::exchange(job_, nullptr)->end(EXIT_FAILURE, error.what());
}

void Foreman::hear(const Json& message) {
  if (message.contains("started")) {
    has_worked_ = true;
    job_->files.clear();
  } else if (message.contains("progress")) {
    job_->progress = message["progress"];
    if (!job_->is_command()) ++job_->revision;
  } else {
    std::exchange(job_, nullptr)->end(message.at("status"));
    const bool keeps_others_out = message.at("exclusive") == true && !options_.keep_gpus;
    if (keeps_others_out || message.at("bytes").get<Index>() > options_.idle_memory) {
      release_at_ = Clock::now() + Seconds(options_.idle);
    }
    if (message.at("suspect") == true) {
      log("the worker is replaced, since its last job may have left it unfit");
      dismiss();
    }
  }
}

void Foreman::dismiss() {
  worker_->kill();
  is_dismissed_ = true;
  release_at_.reset();
}

void Foreman::bury(const std::string& fate) {
  const bool never_started = job_ && !job_->files.empty();
  if (job_ && job_->cancelled_at) {
    std::exchange(job_, nullptr)->end(EXIT_FAILURE, "stopped at once; an unfinished .partial output may remain");
  } else if (job_ && !(never_started && attempts_ == 1)) {
    std::exchange(job_, nullptr)
        ->end(EXIT_FAILURE, fmt::format("the daemon's worker {}; an unfinished .partial output may remain", fate));
  }
  worker_.reset();
  is_dismissed_ = false;
  if (job_) return send_job();
  try {
    // One that died by itself before any job would probably do so for ever. The next job tries again.
    if (has_worked_) hire();
  } catch (const Error& error) {
    log(error.what());
  }
}

void Foreman::attend() {
  if (!worker_) return;
  Channel& channel = worker_->channel();
  if (job_) {
    for (Capture& capture : job_->captures) capture.read();
  }
  if (!is_dismissed_) {
    channel.flush();
    while (const std::optional<std::string> line = channel.next_line()) hear(Json::parse(*line));
    if (job_ && job_->cancelled_at && !std::exchange(was_told_to_stop_, true)) channel.send({{"cancel", true}});
    const bool is_stuck = job_ && job_->cancelled_at && Clock::now() > *job_->cancelled_at + time_to_stop;
    // Only the end of a process is sure to give back all of a GPU.
    const bool has_idled = release_at_ && Clock::now() >= *release_at_;
    if (has_idled) log("the idle worker is replaced, to give back what it holds");
    if (channel.has_ended() || is_stuck || has_idled) dismiss();
  }
  // Its successor must wait for this, or it might find the GPU still taken.
  if (is_dismissed_ && worker_->fate()) bury(std::string(*worker_->fate()));
}

bool Foreman::watch(std::vector<pollfd>& watched) {
  if (is_dismissed_) return false;
  if (worker_) watched.push_back({worker_->channel().socket(), worker_->channel().events(), 0});
  if (job_) {
    for (const Capture& capture : job_->captures) watched.push_back({*capture.pipe, POLLIN, 0});
  }
  return true;
}

}  // namespace raymill::server
