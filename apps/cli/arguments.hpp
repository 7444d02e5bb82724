#pragma once

#include <vector>

#include "commands.hpp"

namespace raymill::cli {

/// The command that the arguments name, with its options set from any config file and then from the flags.
/// Null once help or the version has been printed. Bad usage is an `InputError`.
const Command* parse_arguments(int argc, const char* const* argv, const std::vector<Command>& commands);

}  // namespace raymill::cli
