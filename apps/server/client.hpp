#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "channel.hpp"

namespace raymill::server {

constexpr Seconds time_to_greet{2};

/// A connection to a daemon that has greeted it.
struct Session {
  Channel channel;
  Json greeting;

  /// Nothing if no daemon listens there. Throws if one refuses, is silent or could be another user's.
  static std::optional<Session> open(const std::filesystem::path& path, Seconds patience = time_to_greet);

  /// The daemon's next line. A refusal, silence or the end of the connection is thrown.
  Json hear(std::optional<Seconds> patience = {});

  /// How this process, with those files of code, differs from the daemon. Empty if it does not.
  [[nodiscard]] std::string differences(const Words& code) const;
};

/// The arguments as they would follow `raymill`, which a link may have renamed.
Words words_of(std::span<const char* const> arguments);

struct Terms {
  std::function<bool(const Session&)> accepts;  ///< Whether this daemon would do just what this process would.
  Seconds patience = time_to_greet;
  bool is_quiet = false;  ///< About waiting in the queue.
  bool warns = true;      ///< Of a daemon that cannot be used.
};

/// Has any daemon run a command line, and returns its exit status. Nothing if the job has not started there.
std::optional<int> offer(std::span<const char* const> arguments, const Terms& terms, const std::stop_token& stop);

}  // namespace raymill::server
