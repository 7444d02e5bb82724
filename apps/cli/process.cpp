#include "process.hpp"

#include <malloc.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include "console.hpp"
#include "raymill/error.hpp"

namespace raymill::cli {
namespace {

constexpr int exit_bad_input = 2;

int failure(int status, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "raymill: %s\n", message);
  return status;
}

/// Leaves out those that the caller has us ignore, as `nohup` does.
sigset_t stopping_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

/// One cause often sends several signals at once. Only a later one means that the job is stuck.
void watch(sigset_t signals, const std::stop_source& stop) {
  int signal = 0;
  sigwait(&signals, &signal);
  stop.request_stop();
  const auto patience_ends = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (std::chrono::steady_clock::now() < patience_ends) sigwait(&signals, &signal);
  std::fputs("raymill: stopped at once; an unfinished .partial output may remain\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

std::stop_token set_up_process() {
  // Loading only the kernels that are used shortens CUDA's start.
  setenv("CUDA_MODULE_LOADING", "LAZY", 0);

  // pocketfft allocates on every call. Keeping that memory spares page faults, which cost up to 2.5 times.
  mallopt(M_TRIM_THRESHOLD, 200'000'000);
  mallopt(M_MMAP_THRESHOLD, 30'000'000);

  // The write that raised either then fails, and is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source stop;
  std::thread(watch, signals, stop).detach();
  return stop.get_token();
}

int exit_status_of(const std::function<void()>& work) try {
  work();
  flush_results();
  return EXIT_SUCCESS;
} catch (const InputError& error) {
  return failure(exit_bad_input, error.what());
} catch (const std::bad_alloc&) {
  return failure(EXIT_FAILURE, "out of host memory; set a lower --memory");
} catch (const std::exception& error) {
  return failure(EXIT_FAILURE, error.what());
}

}  // namespace raymill::cli
