// Handing over a command whose options are known.
#include <dlfcn.h>

#include <algorithm>

#include "../cli/console.hpp"
#include "client.hpp"
#include "server.hpp"
#include "surroundings.hpp"

namespace raymill::server {
namespace {

namespace fs = std::filesystem;

std::string file_holding(const void* address) {
  Dl_info file{.dli_fname = ""};
  dladdr(address, &file);
  return file.dli_fname;
}

bool names_private_file(const cli::Command& command) {
  for (const Option& option : command.options) {
    if (const fs::path* path = option.path(); path != nullptr && is_private(*path)) return true;
  }
  for (const auto& [name, list] : command.path_lists) {
    if (std::ranges::any_of(*list, is_private)) return true;
  }
  return command.more_inputs && std::ranges::any_of(*command.more_inputs, is_private);
}

}  // namespace

std::vector<std::string> loaded_code() {
  return {own_program(), file_holding(&time_to_greet), file_holding(version().data())};
}

std::optional<int> hand_over(const cli::Command& command, std::span<const char* const> arguments,
                             const std::stop_token& stop) {
  if (!command.daemon_use || command.daemon_use->no_daemon) return std::nullopt;
  const bool is_quiet = find_option(command.options, "quiet").print() == "true";
  const auto accepts = [&](const Session& session) {
    const std::string names = session.differences(loaded_code());
    if (!names.empty() && !is_quiet && !is_launched()) {
      cli::Console(false).note("running without the daemon, since these differ: " + printable(names));
    }
    return names.empty() && !names_private_file(command);
  };
  return offer(arguments, {.accepts = accepts, .is_quiet = is_quiet}, stop);
}

}  // namespace raymill::server
