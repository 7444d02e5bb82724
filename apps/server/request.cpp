#include "request.hpp"

namespace raymill::server {
namespace {

constexpr int deepest_request = 8;
constexpr int most_objects = 100;  // With a callback, the parser's time grows as their square.

Index id_in(const Json& json) {
  if (!json.at("id").is_number_integer()) throw InputError("id must be a whole number");
  return json["id"];
}

unsigned umask_in(const Json& json) {
  if (!json.at("umask").is_number_unsigned()) throw InputError("umask must be a whole number");
  return json["umask"];
}

Request request_in(const Json& json) {
  using enum Request::Operation;
  const std::string operation = json.at("op");
  if (operation == "list") return {.operation = list};
  if (operation == "follow") return {.operation = follow, .id = id_in(json)};
  if (operation == "cancel") return {.operation = cancel, .id = id_in(json)};
  if (operation != "run" && operation != "submit") throw InputError("op must be submit, list, cancel or follow");

  Request request{operation == "run" ? run : submit, from_exact(json.at("arguments")), json.at("folder")};
  if (request.operation == run) {
    request.umask = umask_in(json);
    return request;
  }
  if (!request.folder.starts_with('/') || request.folder.find('\0') != std::string::npos) {
    throw InputError("folder must be an absolute path");
  }
  request.follows = json.value("follow", false);
  return request;
}

}  // namespace

Request parse_request(std::string_view line) try {
  int objects = 0;
  return request_in(Json::parse(line, [&](int depth, Json::parse_event_t event, Json& /*part*/) {
    if (depth > deepest_request) throw InputError("it is nested too deeply");
    if (event == Json::parse_event_t::object_start && ++objects > most_objects)
      throw InputError("it has too many objects");
    return true;
  }));
} catch (const Json::exception& error) {
  throw InputError(error.what());
}

}  // namespace raymill::server
