// The entry of the module that holds every command.
#pragma once

#include <span>
#include <stop_token>

/// Runs a command line, and ends the process.
extern "C" [[noreturn]] void raymill_program(std::span<const char* const> arguments, const std::stop_token& stop);
