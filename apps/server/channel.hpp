// Lines of JSON, and open files, over a Unix socket.
#pragma once

#include <nlohmann/json.hpp>

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "descriptor.hpp"

namespace raymill::server {

using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<Clock, Seconds>;
using Words = std::vector<std::string>;

constexpr int protocol = 1;
constexpr std::size_t longest_request = 256U << 10U;

/// One thread may read while another writes. Only `await` and `finish_sending` block.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int socket() const { return *socket_; }

  /// Sends what the socket will take, and keeps the rest for `flush`. The files must stay open until then.
  void send(const Json& message, std::vector<int> files = {});
  void flush();
  void finish_sending();
  [[nodiscard]] bool is_sending() const { return !outgoing_.empty(); }

  /// Reads what has come, up to the end of a line or a little beyond `most` bytes.
  std::optional<std::string> next_line(std::size_t most = std::string::npos);

  /// Nothing if the other end stops sending, or time runs out.
  std::optional<Json> await(std::optional<Seconds> patience = {});

  /// Those that came with the lines so far.
  std::vector<Descriptor> take_files() { return std::exchange(files_, {}); }

  [[nodiscard]] std::size_t unread_bytes() const { return incoming_.size(); }
  [[nodiscard]] bool has_ended() const { return has_ended_; }  ///< It will send no more, but may be listening.
  [[nodiscard]] bool is_gone() const;

  /// What to poll it for.
  [[nodiscard]] short events() const;

 private:
  bool receive();

  Descriptor socket_;
  std::string incoming_;
  std::vector<Descriptor> files_;
  bool has_ended_ = false;
  std::string outgoing_;
  std::vector<int> outgoing_files_;
};

/// Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Json& message);

/// A file's name need not be UTF-8, so a word is either a string or a list of its bytes.
Json to_exact(const Words& words);
Words from_exact(const Json& words);

/// With control characters spelt out, so that a name cannot steer a terminal or forge a line.
std::string printable(std::string_view text);

}  // namespace raymill::server
