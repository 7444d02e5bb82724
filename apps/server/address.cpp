#include "address.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdlib>

namespace raymill::server {
namespace {

namespace fs = std::filesystem;

constexpr const char* socket_name = "socket";

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

[[noreturn]] void refuse(const fs::path& path, std::string_view reason) {
  throw InputError(fmt::format("{} {}; set RAYMILL_DAEMON to a folder of your own", path.string(), reason));
}

/// None if it cannot be reached. All else is opened through it, so that it cannot be swapped once it is checked.
Descriptor open_private(const fs::path& folder) {
  Descriptor opened(open(folder.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!opened) return opened;
  struct stat status{};
  checked(fstat(*opened, &status), "examine the daemon's folder");
  if (!S_ISDIR(status.st_mode)) refuse(folder, "is a link or a file, not a folder");
  if (status.st_uid != geteuid()) refuse(folder, "belongs to another user");
  if ((status.st_mode & 077U) != 0) refuse(folder, "is open to other users, and needs mode 700");
  return opened;
}

bool has_socket(const Descriptor& folder, const fs::path& path) {
  struct stat status{};
  if (fstatat(*folder, socket_name, &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
  if (!S_ISSOCK(status.st_mode)) refuse(path, "is not a socket");
  if (status.st_uid != geteuid()) refuse(path, "belongs to another user");
  return true;
}

/// Calls `bind` or `connect`. This way round, the folder's name may also be longer than an address holds.
int at_socket(int (*call)(int, const sockaddr*, socklen_t), const Descriptor& socket, const Descriptor& folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/{}", *folder, socket_name);
  return call(*socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Descriptor new_socket() {
  return Descriptor(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
}

}  // namespace

std::optional<fs::path> socket_path() {
  const std::string named = setting("RAYMILL_DAEMON");
  if (named == "off") return std::nullopt;
  if (!named.empty()) return fs::absolute(named).lexically_normal() / socket_name;
  const fs::path runtime = setting("XDG_RUNTIME_DIR");
  // A batch job inherits the variable, but its node may lack the folder.
  const bool is_usable = runtime.is_absolute() && access(runtime.c_str(), W_OK) == 0;
  return (is_usable ? runtime / "raymill" : fs::path(fmt::format("/tmp/raymill-{}", geteuid()))) / socket_name;
}

fs::path required_socket_path() {
  if (const std::optional<fs::path> path = socket_path()) return *path;
  throw InputError("RAYMILL_DAEMON is off; unset it, or set it to the daemon's folder");
}

Descriptor connect_to(const fs::path& path) {
  const Descriptor folder = open_private(path.parent_path());
  if (!folder || !has_socket(folder, path)) return {};
  Descriptor connection = new_socket();
  const int result = at_socket(connect, connection, folder);
  if (result != 0 && (errno == ECONNREFUSED || errno == ENOENT)) return {};
  checked(result, "reach the daemon");
  if (!is_own(connection)) refuse(path, "is served by another user");
  return connection;
}

bool is_own(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

Listener::Listener(fs::path path) : path_(std::move(path)), socket_(new_socket()) {
  const fs::path folder = path_.parent_path();
  const std::string doing = "listen at " + path_.string();
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) checked(-1, doing);
  folder_ = open_private(folder);
  checked(*folder_, doing);
  lock_ = Descriptor(checked(openat(*folder_, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), doing));
  if (flock(*lock_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) checked(-1, doing);
    throw InputError(fmt::format("a daemon already serves at {}; see raymill jobs", path_.string()));
  }
  if (has_socket(folder_, path_)) unlinkat(*folder_, socket_name, 0);
  checked(at_socket(bind, socket_, folder_), doing);
  checked(fchmodat(*folder_, socket_name, 0600, 0), doing);
  checked(listen(*socket_, SOMAXCONN), doing);
}

Listener::~Listener() { unlinkat(*folder_, socket_name, 0); }

Descriptor Listener::accept() const { return Descriptor(accept4(*socket_, nullptr, nullptr, SOCK_CLOEXEC)); }

}  // namespace raymill::server
