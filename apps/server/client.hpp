#pragma once

#include <filesystem>

#include "channel.hpp"

namespace raymill::server {

/// A connection to a daemon that has greeted it.
struct Session {
  Channel channel;
  Json greeting;

  /// Nothing if no daemon listens there. Throws if one refuses, is silent or could be another user's.
  static std::optional<Session> open(const std::filesystem::path& path);

  /// The daemon's next line. A refusal, silence or the end of the connection is thrown.
  Json hear(std::optional<Seconds> patience = {});

  /// How this process differs from the daemon. Empty if it does not.
  [[nodiscard]] std::string differences() const;
};

}  // namespace raymill::server
