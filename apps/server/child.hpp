// The processes in which a daemon does whatever could crash or hang.
#pragma once

#include <sys/types.h>

#include <stop_token>

#include "channel.hpp"

namespace raymill::server {

constexpr const char* worker_role = "raymill-worker";
constexpr const char* probe_role = "raymill-probe";

/// This program, started afresh by the name of a role, with a channel to its parent. It is killed with this object.
class Child {
 public:
  explicit Child(const char* role);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] Channel& channel() { return *channel_; }
  void kill() const;

  /// How it ended, to follow "it". Nothing while it lives.
  const std::optional<std::string>& fate();

 private:
  pid_t pid_ = 0;
  std::optional<Channel> channel_;
  std::optional<std::string> fate_;
};

/// The roles, as the child plays them.
void work(Channel& parent, const std::stop_token& stop);
void probe(Channel& parent);

}  // namespace raymill::server
