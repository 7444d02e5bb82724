// What a client asks of the daemon. docs/daemon.md lists the requests.
#pragma once

#include "channel.hpp"
#include "raymill/array.hpp"

namespace raymill::server {

struct Request {
  enum class Operation : std::uint8_t { run, submit, follow, cancel, list };

  Operation operation = Operation::list;
  Words arguments;
  std::string folder;
  unsigned umask = 0;
  bool follows = false;
  Index id = 0;
};

/// Throws an `InputError` for anything but a whole request.
Request parse_request(std::string_view line);

}  // namespace raymill::server
