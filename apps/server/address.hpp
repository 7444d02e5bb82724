// Where a daemon and its clients meet, and the checks that keep other users out.
#pragma once

#include <filesystem>
#include <optional>

#include "descriptor.hpp"

namespace raymill::server {

/// The socket's path. Nothing with `RAYMILL_DAEMON=off`.
std::optional<std::filesystem::path> socket_path();

/// The same, for commands that cannot do without.
std::filesystem::path required_socket_path();

/// None if no daemon listens there. Throws if the folder, socket or daemon could be another user's.
Descriptor connect_to(const std::filesystem::path& path);

/// Whether this user's process is at the other end.
bool is_own(const Descriptor& connection);

/// The one listener at a path. It takes the place of one that died, and removes its socket.
class Listener {
 public:
  explicit Listener(std::filesystem::path path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] int socket() const { return *socket_; }

  /// None if nobody is waiting.
  [[nodiscard]] Descriptor accept() const;

 private:
  std::filesystem::path path_;
  Descriptor folder_;
  Descriptor lock_;
  Descriptor socket_;
};

}  // namespace raymill::server
