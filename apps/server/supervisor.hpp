#pragma once

#include <stop_token>

#include "raymill/daemon.hpp"

namespace raymill::server {

/// Serves until it is stopped. It opens no device and no scan, so no job can bring it down.
void supervise(const ServeOptions& options, const std::stop_token& stop);

}  // namespace raymill::server
