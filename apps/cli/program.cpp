#include "program.hpp"

#include <cstdio>
#include <cstdlib>

#include "../server/server.hpp"
#include "arguments.hpp"
#include "commands.hpp"
#include "process.hpp"

namespace raymill::cli {
namespace {

/// Skips all destructors: freeing pinned memory and CUDA's context by hand is slower than leaving it to the system.
[[noreturn]] void leave(std::unique_ptr<Ranks>& ranks, int status) {
  std::fflush(stdout);
  ranks.reset();  // A launcher takes an exit without this for a crash.
  std::quick_exit(status);
}

[[noreturn]] void run(std::span<const char* const> arguments, const std::stop_token& stop) {
  const Engine engine;
  std::unique_ptr<Ranks> ranks;
  if (const std::optional<int> status = server::play_role(arguments, stop)) leave(ranks, *status);
  const auto work = [&] {
    ranks = Ranks::join(arguments.subspan(1), stop);
    if (ranks && !ranks->leads()) leave(ranks, ranks->serve() ? EXIT_SUCCESS : EXIT_FAILURE);
    const std::vector<Command> commands = make_commands(ranks.get());
    const Command* command = parse_arguments(static_cast<int>(arguments.size()), arguments.data(), commands);
    if (command == nullptr) return;
    if (const auto status = ranks ? std::nullopt : server::hand_over(*command, arguments, stop)) leave(ranks, *status);
    command->run(engine, stop);
  };
  leave(ranks, exit_status_of(work));
}

}  // namespace
}  // namespace raymill::cli

void raymill_program(std::span<const char* const> arguments, const std::stop_token& stop) {
  raymill::cli::run(arguments, stop);
}
