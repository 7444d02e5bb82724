// Settings of the whole process, which a library must leave to its program.
#pragma once

#include <stop_token>

namespace raymill::cli {

/// Call before any thread starts. The token is stopped by Ctrl-C, SIGTERM or SIGHUP.
std::stop_token set_up_process();

}  // namespace raymill::cli
