#include "engine/crew.hpp"

#include <utility>

#include "raymill/error.hpp"

namespace raymill {

Crew::Crew(const Control& control, const Progress& goal)
    : control_(control),
      goal_(goal),
      on_cancel_(control.stop, [this] { stop_with(std::make_exception_ptr(Cancelled())); }) {}

void Crew::attempt(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (...) {
    stop_with(std::current_exception());
  }
}

void Crew::wait(const std::function<bool()>& ready) {
  constexpr std::chrono::milliseconds report_interval{100};
  const bool reports = control_.on_progress && std::this_thread::get_id() == leader_;
  const auto settled = [&] { return failure_ || ready(); };
  while (true) {
    if (reports && Clock::now() >= next_report_) {
      attempt(
          [&] { control_.on_progress({goal_.pass, goal_.unit, std::min<double>(done_, goal_.total), goal_.total}); });
      next_report_ = Clock::now() + report_interval;
    }
    std::unique_lock lock(mutex_);
    if (!reports) {
      changed_.wait(lock, settled);
    } else if (!changed_.wait_until(lock, next_report_, settled)) {
      continue;
    }
    if (failure_) std::rethrow_exception(failure_);
    return;
  }
}

void Crew::pause(std::chrono::microseconds time) {
  {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, time);
  }
  check();
}

void Crew::wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void Crew::report_end() const {
  if (control_.on_progress) control_.on_progress({goal_.pass, goal_.unit, goal_.total, goal_.total});
}

void Crew::run_together(int count, const std::function<void(int)>& work) {
  if (count == 1) {
    attempt([&] { work(0); });
  } else {
    std::atomic<int> running = count;
    std::vector<std::jthread> threads;
    attempt([&] {
      for (int thread = 0; thread < count; ++thread) {
        threads.emplace_back([&, thread] {
          attempt([&] { work(thread); });
          --running;
          wake();
        });
      }
      wait([&] { return running == 0; });
    });
  }
  check();
}

void Crew::stop_with(const std::exception_ptr& failure) {
  {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
  }
  changed_.notify_all();
  stop_.request_stop();
}

}  // namespace raymill
