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
[[noreturn]] void leave(std::unique_ptr<Ranks>& ranks, int status, const char* message = nullptr) {
  std::fflush(stdout);
  if (message != nullptr) std::fprintf(stderr, "raymill: %s\n", message);
  ranks.reset();  // A launcher takes an exit without this for a crash.
  std::quick_exit(status);
}

[[noreturn]] void run(int argc, const char* const* argv) {
  const std::stop_token stop = set_up_process();
  const Engine engine;
  std::unique_ptr<Ranks> ranks;
  try {
    ranks = Ranks::join(std::span(argv, argc).subspan(1), stop);
    if (ranks && !ranks->leads()) leave(ranks, ranks->serve() ? EXIT_SUCCESS : EXIT_FAILURE);
    const std::vector<Command> commands = make_commands(ranks.get());
    if (const Command* command = parse_arguments(argc, argv, commands)) command->run(engine, stop);
    flush_results();
    leave(ranks, EXIT_SUCCESS);
  } catch (const InputError& error) {
    leave(ranks, exit_bad_input, error.what());
  } catch (const std::bad_alloc&) {
    leave(ranks, EXIT_FAILURE, "out of host memory; set a lower --memory");
  } catch (const std::exception& error) {
    leave(ranks, EXIT_FAILURE, error.what());
  }
}

}  // namespace
}  // namespace raymill::cli

int main(int argc, char** argv) { raymill::cli::run(argc, argv); }
