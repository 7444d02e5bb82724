// All that the command line knows of the daemon.
#pragma once

#include <optional>
#include <span>
#include <stop_token>

#include "../cli/commands.hpp"

namespace raymill::server {

cli::Command serve_command();
cli::Command jobs_command();

/// The files of the program, its module of commands and the library.
std::vector<std::string> loaded_code();

/// Has a daemon run the command that `arguments` were parsed to, and returns its exit status. Nothing if there is no
/// daemon that would do just what this process would.
std::optional<int> hand_over(const cli::Command& command, std::span<const char* const> arguments,
                             const std::stop_token& stop);

/// If a daemon started this process, by the name of a role, plays it and returns the exit status.
std::optional<int> play_role(std::span<const char* const> arguments, const std::stop_token& stop);

}  // namespace raymill::server
