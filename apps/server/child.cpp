#include "child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "../cli/process.hpp"
#include "server.hpp"

namespace raymill::server {

Child::Child(const char* role) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  channel_.emplace(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, *theirs, STDIN_FILENO);
  // In a session of its own, it may write to any client's terminal, and gets no signal from the daemon's.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<char*, 2> arguments{const_cast<char*>(role), nullptr};
  const int error = posix_spawn(&pid_, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error(fmt::format("cannot start {}: {}", role, std::generic_category().message(error)));
}

Child::~Child() {
  kill();
  if (!fate_) waitpid(pid_, nullptr, 0);
}

void Child::kill() const {
  if (!fate_) ::kill(pid_, SIGKILL);
}

const std::optional<std::string>& Child::fate() {
  if (int status = 0; !fate_ && waitpid(pid_, &status, WNOHANG) != 0) {
    fate_ = WIFSIGNALED(status) ? fmt::format("got signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                                : fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  return fate_;
}

std::optional<int> play_role(std::span<const char* const> arguments, const std::stop_token& stop) {
  const std::string_view role = arguments.size() == 1 ? arguments[0] : "";
  if (role != worker_role && role != probe_role) return std::nullopt;
  return cli::exit_status_of([&] {
    prctl(PR_SET_NAME, arguments[0]);
    Channel parent(Descriptor(checked(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "reach the daemon")));
    dup2(*Descriptor(open("/dev/null", O_RDONLY)), STDIN_FILENO);
    role == worker_role ? work(parent, stop) : probe(parent);
  });
}

}  // namespace raymill::server
