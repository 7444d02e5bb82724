#include "console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <utility>

#include "raymill/error.hpp"

namespace raymill::cli {
namespace {

// Unlike fmt::print, this does not throw: a closed terminal or pipe is no reason to lose a job.
void put(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

std::function<void(const Progress&)> daemon_listener;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<Index>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string bar_text(const Progress& progress, double rate) {
  constexpr int cells = 20;
  const double fraction = progress.total > 0 ? std::clamp(progress.done / progress.total, 0.0, 1.0) : 1;
  std::string text =
      fmt::format("{} [{:<{}}] {:3}%", progress.pass, std::string(static_cast<int>(fraction * cells), '#'), cells,
                  static_cast<int>(100 * fraction));
  if (rate > 0) {
    text += fmt::format("  {:.{}f} {}/s  {} left", rate, rate < 10 ? 1 : 0, progress.unit,
                        duration_text((progress.total - progress.done) / rate));
  }
  return text;
}

}  // namespace

Console::Console(bool quiet, const std::string& subject)
    : prefix_(subject.empty() ? "" : subject + ": "), quiet_(quiet), wants_bar_(!quiet && isatty(STDERR_FILENO) == 1) {}

Console::~Console() { erase_bar(); }

Control Console::control(std::stop_token stop) {
  return {.on_progress = [this](const Progress& progress) { show(progress); },
          .on_warning = [this](std::string_view warning) { warn(warning); },
          .on_plan =
              [this](std::string_view plan) {
                if (!quiet_) note(prefix_ + std::string(plan));
              },
          .stop = std::move(stop)};
}

void Console::warn(std::string_view warning) { note(fmt::format("raymill: warning: {}{}", prefix_, warning)); }

void Console::result(std::string_view text) {
  erase_bar();
  if (!quiet_) put(stdout, fmt::format("{}\n", text));
}

void Console::note(std::string_view line) {
  erase_bar();
  put(stderr, fmt::format("{}\n", line));
}

void Console::show(const Progress& progress) {
  if (daemon_listener) daemon_listener(progress);
  if (!wants_bar_) return;
  if (progress.pass != pass_) {
    pass_ = progress.pass;
    pass_start_ = Clock::now();
    done_at_start_ = progress.done;
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - pass_start_).count();
  const double rate = seconds > 0 ? (progress.done - done_at_start_) / seconds : 0;
  // A line that wrapped could not be drawn over.
  put(stderr, fmt::format("\r{}\033[K", bar_text(progress, rate).substr(0, terminal_width() - 1)));
  bar_drawn_ = true;
}

void Console::erase_bar() {
  if (std::exchange(bar_drawn_, false)) put(stderr, "\r\033[K");
}

void report_to_daemon(std::function<void(const Progress&)> on_progress) { daemon_listener = std::move(on_progress); }

std::string with_venue(std::string summary) {
  if (daemon_listener) summary += " (through the daemon)";
  return summary;
}

void flush_results() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace raymill::cli
