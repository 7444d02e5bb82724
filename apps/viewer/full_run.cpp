#include "viewer/full_run.hpp"

#include "viewer/messages.hpp"

namespace raymill::viewer {

void FullRun::start(std::function<std::string(const Control&)> work) {
  const std::scoped_lock lock(mutex_);
  if (status_.state == "running") throw Refusal(conflict, "a reconstruction is running; wait for it, or cancel it");
  thread_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) { run(work, stop); });
  status_ = {.state = "running"};
}

void FullRun::cancel() {
  const std::scoped_lock lock(mutex_);
  thread_.request_stop();
}

RunStatus FullRun::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void FullRun::run(const std::function<std::string(const Control&)>& work, const std::stop_token& stop) {
  const auto show_progress = [this](const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    status_.pass = progress.pass;
    status_.unit = progress.unit;
    status_.done = progress.done;
    status_.total = progress.total;
  };
  const auto warn = [this](std::string_view warning) {
    const std::scoped_lock lock(mutex_);
    status_.warnings.emplace_back(warning);
  };
  const auto tell = [this](const char* state, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    status_.state = state;
    status_.message = message;
  };
  try {
    tell("done", work({show_progress, warn, [&](std::string_view plan) { tell("running", plan); }, stop}));
  } catch (const Cancelled& error) {
    tell("cancelled", error.what());
  } catch (const std::exception& error) {
    tell("failed", error.what());
  }
}

}  // namespace raymill::viewer
