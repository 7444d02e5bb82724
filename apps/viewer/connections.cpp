#include "viewer/connections.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <thread>

namespace raymill::viewer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t most_connections = 64;
constexpr std::size_t longest_request = 16384;  // Other programs on localhost set cookies, which are sent here too.
constexpr auto request_time = 5s;
constexpr auto idle_time = 30s;
constexpr auto reply_time = 120s;

bool is_ready(int socket, short event, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  pollfd watched{socket, event, 0};
  return left > 0 && poll(&watched, 1, int(left)) > 0;
}

void refuse(int socket, std::string_view status, const std::string& why) {
  const std::string reply =
      fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                  status, why.size(), why);
  send(socket, reply.data(), reply.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/// Closing a socket with unread bytes resets it, which can lose the refusal on its way.
void let_reply_arrive(int socket) {
  shutdown(socket, SHUT_WR);
  std::array<char, 4096> unwanted{};
  for (const auto deadline = Clock::now() + 1s; is_ready(socket, POLLIN, deadline);) {
    if (recv(socket, unwanted.data(), unwanted.size(), 0) <= 0) break;
  }
}

/// Gives cpp-httplib one whole request at a time.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  /// False if the connection is to end.
  bool await_request(Clock::duration patience) {
    if (received_.empty() && !is_ready(socket_, POLLIN, Clock::now() + patience)) return false;
    const auto deadline = Clock::now() + request_time;
    std::size_t end = 0;
    while ((end = received_.find("\r\n\r\n")) == std::string::npos) {
      if (received_.size() >= longest_request) {
        refuse(socket_, "431 Request Header Fields Too Large",
               fmt::format("a request may have at most {} bytes", longest_request));
        return false;
      }
      if (!is_ready(socket_, POLLIN, deadline)) {
        refuse(socket_, "408 Request Timeout", fmt::format("a request must arrive within {} s", request_time.count()));
        return false;
      }
      if (!receive()) return false;
    }
    request_ = received_.substr(0, end + 4);
    received_.erase(0, request_.size());
    unread_ = request_;
    status_line_.clear();
    return true;
  }

  [[nodiscard]] bool was_served() const { return status_line_.starts_with("HTTP/1.1 200"); }

  [[nodiscard]] bool is_readable() const override { return !unread_.empty(); }
  [[nodiscard]] bool is_writable() const override { return true; }
  [[nodiscard]] int socket() const override { return socket_; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}

  ssize_t read(char* into, std::size_t size) override {
    const std::size_t count = unread_.copy(into, size);
    unread_.remove_prefix(count);
    return ssize_t(count);
  }

  ssize_t write(const char* from, std::size_t size) override {
    if (status_line_.empty()) {
      status_line_.assign(from, std::min<std::size_t>(size, 16));
      reply_deadline_ = Clock::now() + reply_time;
    }
    return is_ready(socket_, POLLOUT, reply_deadline_) ? send(socket_, from, size, MSG_NOSIGNAL | MSG_DONTWAIT) : -1;
  }

 private:
  bool receive() {
    std::array<char, 4096> part{};
    const ssize_t count = recv(socket_, part.data(), std::min(part.size(), longest_request - received_.size()), 0);
    if (count > 0) received_.append(part.data(), count);
    return count > 0;
  }

  int socket_;
  std::string received_;
  std::string request_;
  std::string_view unread_;
  std::string status_line_;
  Clock::time_point reply_deadline_;
};

/// Hands each socket straight to `process_and_close_socket`.
class NoQueue final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> task) override { task(); }
  void shutdown() override {}
};

}  // namespace

LimitedServer::LimitedServer() {
  new_task_queue = [] { return new NoQueue; };  // NOLINT(cppcoreguidelines-owning-memory): the server deletes it.
  set_tcp_nodelay(true);
  set_keep_alive_timeout(idle_time.count());
  // The library's own choice, SO_REUSEPORT, would let another process share the port and its requests.
  set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
}

int LimitedServer::open_port(const char* address, int port) {
  if (port == 0) {
    port = bind_to_any_port(address);
  } else if (!bind_to_port(address, port)) {
    return -1;
  }
  // With the library's backlog of 5, a page's sixth connection can wait a second for TCP to try again.
  return port < 0 || ::listen(svr_sock_, 2 * most_connections) != 0 ? -1 : port;
}

void LimitedServer::interrupt() { shutdown(svr_sock_, SHUT_RDWR); }

void LimitedServer::hang_up() {
  std::unique_lock lock(mutex_);
  for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
  closed_.wait(lock, [&] { return sockets_.empty(); });
}

bool LimitedServer::process_and_close_socket(int socket) {
  const std::scoped_lock lock(mutex_);
  if (sockets_.size() >= most_connections) {
    refuse(socket, "503 Service Unavailable", fmt::format("the viewer has {} connections, its limit", sockets_.size()));
    close(socket);
    return false;
  }
  std::thread([this, socket] {
    converse(socket);
    let_reply_arrive(socket);
    const std::scoped_lock closing(mutex_);
    close(socket);
    sockets_.erase(socket);
    closed_.notify_all();
  }).detach();
  sockets_.insert(socket);
  return true;
}

void LimitedServer::converse(int socket) {
  Connection connection(socket);
  bool has_token = false;
  // Replies go whole and uncompressed: brotli takes longer than a slice.
  const auto simplify = [&](httplib::Request& request) {
    request.ranges.clear();
    request.headers.erase("Accept-Encoding");
    request.headers.erase("Expect");
    has_token = request.path.starts_with("/api/");  // Without it, the refusal ends the connection.
  };
  for (bool is_over = false; !is_over && connection.await_request(has_token ? idle_time : request_time);) {
    if (!process_request(connection, false, is_over, simplify) || !connection.was_served()) break;
  }
}

}  // namespace raymill::viewer
