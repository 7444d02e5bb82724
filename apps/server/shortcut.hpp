// Handing over a command without the library, and so without its options.
#pragma once

#include <optional>
#include <span>
#include <stop_token>

namespace raymill::server {

/// As `hand_over`, where the words alone show that it would agree. In any doubt it says nothing, and returns nothing.
std::optional<int> hand_over_unparsed(std::span<const char* const> arguments, const std::stop_token& stop);

}  // namespace raymill::server
