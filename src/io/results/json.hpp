#pragma once

#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace raymill {

/// A discarded value if the text is not JSON. `file` is for messages.
inline nlohmann::json json_in(std::string_view text, const std::filesystem::path& file) {
  using Json = nlohmann::json;
  Index objects = 0;  // With a callback, the parser's time grows as their square.
  const auto within_limits = [&](int depth, Json::parse_event_t event, Json& /*part*/) {
    if (depth > limits::nesting) reject("{} has JSON that is nested over {} deep", file.string(), limits::nesting);
    if (event == Json::parse_event_t::object_start && ++objects > limits::json_objects) {
      reject("{} has JSON of over {} objects", file.string(), limits::json_objects);
    }
    return true;
  };
  return Json::parse(text, within_limits, false);
}

}  // namespace raymill
