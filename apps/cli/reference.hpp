// How options are shown to people, in `--help` and in docs/options.md.
#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace raymill::cli {

/// Such as `-o,--output`; the input has a bare name, since it follows the command.
std::string flags_of(const Option& option);

/// The help, with the default if there is one. Call it before any option is set.
std::string help_of(const Option& option);

std::string reference_page(const std::vector<Command>& commands);

}  // namespace raymill::cli
