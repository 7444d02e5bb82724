// The command line of RTK's programs, which is gengetopt's.
#pragma once

#include <span>
#include <string>

#include "commands.hpp"

namespace raymill::cli {

/// Sets the command's options from any config file, and then from the words that follow its name.
/// False once help or the version has been printed. Bad usage is an `InputError`.
bool parse_rtk_arguments(std::span<const char* const> words, const Command& command);

/// Such as `-g,--geometry`.
std::string rtk_flags_of(const Option& option);

}  // namespace raymill::cli
