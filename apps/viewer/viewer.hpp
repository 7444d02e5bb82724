// `raymill view`. It is a module, since loading cpp-httplib would add over a millisecond to every other command.
#pragma once

#include <functional>
#include <stop_token>

#include "raymill/browse.hpp"

namespace raymill::viewer {

using Announce = std::function<void(const std::string& link, int port)>;

/// Serves the page until it is asked to stop. `announce` is called once the link works.
void serve(const Engine& engine, const ViewJob& job, const std::stop_token& stop, const Announce& announce);

/// The module's one entry, which `serve` loads and calls.
extern "C" decltype(serve) raymill_viewer_serve;

}  // namespace raymill::viewer
