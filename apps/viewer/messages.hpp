// Requests and replies, as the viewer's own code sees them.
#pragma once

#include <map>
#include <string>

#include "raymill/error.hpp"

namespace raymill::viewer {

struct Request {
  std::string method;
  std::string path;
  std::map<std::string, std::string, std::less<>> query;

  /// These throw an `InputError` that names the key.
  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t least, std::int64_t most) const;
};

struct Reply {
  std::string body;
  std::string type = "application/json";
};

enum Status : std::uint16_t {
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  conflict = 409,
  too_large = 413,
  too_many = 429,
  failed = 500
};

/// To the command line it is bad input.
class Refusal : public InputError {
 public:
  Refusal(Status status, const std::string& why) : InputError(why), status(status) {}

  Status status;
};

}  // namespace raymill::viewer
