#include <cstdio>
#include <cstdlib>
#include <new>

#include "arguments.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "process.hpp"
#include "raymill/error.hpp"

namespace raymill::cli {
namespace {

constexpr int exit_bad_input = 2;

/// Skips all destructors: freeing pinned memory and CUDA's context by hand is slower than leaving it to the system.
[[noreturn]] void leave(int status, const char* message = nullptr) {
  std::fflush(stdout);
  if (message != nullptr) std::fprintf(stderr, "raymill: %s\n", message);
  std::quick_exit(status);
}

[[noreturn]] void run(int argc, const char* const* argv) {
  const std::stop_token stop = set_up_process();
  const Engine engine;
  try {
    const std::vector<Command> commands = make_commands();
    if (const Command* command = parse_arguments(argc, argv, commands)) command->run(engine, stop);
    flush_results();
    leave(EXIT_SUCCESS);
  } catch (const InputError& error) {
    leave(exit_bad_input, error.what());
  } catch (const std::bad_alloc&) {
    leave(EXIT_FAILURE, "out of host memory; set a lower --memory");
  } catch (const std::exception& error) {
    leave(EXIT_FAILURE, error.what());
  }
}

}  // namespace
}  // namespace raymill::cli

int main(int argc, char** argv) { raymill::cli::run(argc, argv); }
