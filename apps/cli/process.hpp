// Settings of the whole process, which a library must leave to its program.
#pragma once

#include <functional>
#include <stop_token>

namespace raymill::cli {

/// Call before any thread starts. The token is stopped by Ctrl-C, SIGTERM or SIGHUP.
std::stop_token set_up_process();

/// Does the work and flushes its results. A failure is printed as one line.
int exit_status_of(const std::function<void()>& work);

}  // namespace raymill::cli
