// The process that runs a daemon's jobs. It takes on each caller's folder, umask and streams, and then runs the code
// that the caller would have run.
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>

#include <condition_variable>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <mutex>
#include <thread>

#include "../cli/arguments.hpp"
#include "../cli/console.hpp"
#include "../cli/process.hpp"
#include "child.hpp"
#include "raymill/daemon.hpp"

namespace raymill::server {
namespace {

struct Order {
  Json request;
  std::vector<Descriptor> files;  ///< Standard output, standard error, and any working folder.
  std::stop_token stop;
};

/// Listens to the daemon while a job runs.
class Inbox {
 public:
  void listen(Channel& daemon) {
    while (std::optional<Json> message = daemon.await()) {
      const std::scoped_lock lock(mutex_);
      if (message->contains("cancel")) {
        job_.request_stop();
        continue;
      }
      job_ = {};
      order_ = {std::move(*message), daemon.take_files(), job_.get_token()};
      changed_.notify_one();
    }
    close();
    // With the daemon gone, nothing else would end a job that is stuck.
    std::this_thread::sleep_for(std::chrono::seconds(5));
    std::_Exit(EXIT_FAILURE);
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    job_.request_stop();
    changed_.notify_one();
  }

  /// Nothing once it is closed.
  std::optional<Order> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return order_ || is_closed_; });
    return is_closed_ ? std::nullopt : std::exchange(order_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Order> order_;
  std::stop_source job_;
  bool is_closed_ = false;
};

/// Nothing that was meant for one caller may reach the next.
void print_to(int output, int errors) {
  __fpurge(stdout);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  std::clearerr(stdout);
  std::clearerr(stderr);
  std::cout.clear();
  std::setvbuf(stdout, nullptr, isatty(STDOUT_FILENO) == 1 ? _IOLBF : _IOFBF, BUFSIZ);
}

void run(const Order& order, const std::vector<cli::Command>& commands, const Engine& engine) {
  if (order.stop.stop_requested()) throw Cancelled();
  umask(order.request.at("umask").get<mode_t>());
  const std::string folder = order.request.value("folder", "");
  if ((order.files.size() > 2 ? fchdir(*order.files[2]) : chdir(folder.c_str())) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError("cannot enter the job's folder " + folder + ": " + cause);
  }
  const Words words = from_exact(order.request.at("arguments"));
  std::vector<const char*> arguments{"raymill"};
  for (const std::string& word : words) arguments.push_back(word.c_str());
  const cli::Command* command = cli::parse_arguments(static_cast<int>(arguments.size()), arguments.data(), commands);
  if (command == nullptr) return;
  if (!command->daemon_use) throw InputError(command->name + " is not a job, so the daemon does not run it");
  command->run(engine, order.stop);
}

Index resident_bytes() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void work(Channel& parent, const std::stop_token& stop) {
  const auto tell = [&](const Json& message) {
    parent.send(message);
    parent.finish_sending();
  };
  const std::optional<Json> settings = parent.await();
  if (!settings) return;
  Inbox inbox;
  std::thread([&] { inbox.listen(parent); }).detach();
  const std::stop_callback on_signal(stop, [&] { inbox.close(); });
  const Descriptor log(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3));
  cli::report_to_daemon([&](const Progress& now) {
    tell({{"progress", {{"pass", now.pass}, {"unit", now.unit}, {"done", now.done}, {"total", now.total}}}});
  });

  const Engine engine;
  cli::exit_status_of([&] { warm_up(engine, settings->at("warm"), settings->at("keep_gpus")); });
  for (;;) {
    // Each job needs fresh options. Making and freeing them takes over a millisecond, so it is done between jobs.
    const std::vector<cli::Command> commands = cli::make_commands();
    std::optional<Order> order = inbox.next();
    if (!order) break;
    tell({{"started", true}});
    print_to(*order->files.at(0), *order->files.at(1));
    const int status = cli::exit_status_of([&] { run(*order, commands, engine); });
    // Whoever reads the caller's pipes, or unmounts its folder, must not be kept waiting.
    print_to(*log, *log);
    order->files.clear();
    checked(chdir("/"), "leave the job's folder");

    // A failure that is not the input's may have left any library in a bad state.
    const GpuHoldings gpus = gpu_holdings();
    const bool is_suspect = gpus.broken || (status == EXIT_FAILURE && !order->stop.stop_requested());
    tell({{"status", status},
          {"suspect", is_suspect || stop.stop_requested()},
          {"exclusive", gpus.exclusive},
          {"bytes", gpus.idle_bytes + resident_bytes()}});
  }
  std::quick_exit(EXIT_SUCCESS);  // The listener is still at work.
}

}  // namespace raymill::server
