// `raymill view`.
#pragma once

#include <functional>
#include <stop_token>

#include "raymill/browse.hpp"

namespace raymill::viewer {

/// Serves the page until it is asked to stop. `announce` is called once the link works.
void serve(const Engine& engine, const ViewJob& job, const std::stop_token& stop,
           const std::function<void(const std::string& link, int port)>& announce);

}  // namespace raymill::viewer
