#include "channel.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace raymill::server {
namespace {

constexpr std::size_t most_files = 3;

/// The system's form of some bytes and files.
struct Parcel {
  Parcel(char* bytes, std::size_t count) : span{bytes, count} {}

  iovec span;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_files * sizeof(int))> room{};
  msghdr header{.msg_iov = &span, .msg_iovlen = 1, .msg_control = room.data(), .msg_controllen = room.size()};
};

bool must_wait() { return errno == EAGAIN || errno == EINTR; }

short poll_one(int socket, short events, int milliseconds) {
  pollfd watched{socket, events, 0};
  poll(&watched, 1, milliseconds);
  return watched.revents;
}

}  // namespace

void Channel::send(const Json& message, std::vector<int> files) {
  outgoing_ += text_of(message) + '\n';
  if (!files.empty()) outgoing_files_ = std::move(files);
  flush();
}

void Channel::flush() {
  while (is_sending()) {
    Parcel parcel(outgoing_.data(), outgoing_.size());
    const std::size_t file_bytes = outgoing_files_.size() * sizeof(int);
    if (file_bytes > 0) {
      cmsghdr* part = CMSG_FIRSTHDR(&parcel.header);
      *part = {.cmsg_len = CMSG_LEN(file_bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
      std::memcpy(CMSG_DATA(part), outgoing_files_.data(), file_bytes);
    }
    parcel.header.msg_controllen = file_bytes > 0 ? CMSG_SPACE(file_bytes) : 0;
    const ssize_t sent = sendmsg(*socket_, &parcel.header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && must_wait()) return;
    if (sent < 0) shutdown(*socket_, SHUT_WR);  // The other end must not wait for the rest.
    outgoing_.erase(0, sent < 0 ? outgoing_.size() : sent);
    outgoing_files_.clear();
  }
}

void Channel::finish_sending() {
  for (; is_sending(); flush()) poll_one(*socket_, POLLOUT, -1);
}

bool Channel::receive() {
  std::array<char, 16384> bytes;
  Parcel parcel(bytes.data(), bytes.size());
  const ssize_t count = recvmsg(*socket_, &parcel.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count <= 0) {
    has_ended_ = count == 0 || !must_wait();
    return false;
  }
  incoming_.append(bytes.data(), count);
  const cmsghdr* part = CMSG_FIRSTHDR(&parcel.header);
  if (part == nullptr || part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) return true;
  files_.clear();
  for (std::size_t at = 0; CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
    int number = 0;
    std::memcpy(&number, CMSG_DATA(part) + at, sizeof number);
    files_.emplace_back(number);
  }
  return true;
}

std::optional<std::string> Channel::next_line(std::size_t most) {
  std::size_t end = incoming_.find('\n');
  while (end == std::string::npos) {
    const std::size_t searched = incoming_.size();
    if (searched > most || !receive()) return std::nullopt;
    end = incoming_.find('\n', searched);
  }
  if (end > most) return std::nullopt;
  std::string line = incoming_.substr(0, end);
  incoming_.erase(0, end + 1);
  return line;
}

std::optional<Json> Channel::await(std::optional<Seconds> patience) {
  for (const Clock::time_point start = Clock::now();;) {
    if (const std::optional<std::string> line = next_line()) return Json::parse(*line);
    const double left = patience ? (*patience - Seconds(Clock::now() - start)).count() : 1;
    if (has_ended_ || left <= 0) return std::nullopt;
    poll_one(*socket_, POLLIN, patience ? 1 + static_cast<int>(1000 * left) : -1);
  }
}

bool Channel::is_gone() const { return has_ended_ && poll_one(*socket_, 0, 0) != 0; }

short Channel::events() const { return static_cast<short>((has_ended_ ? 0 : POLLIN) | (is_sending() ? POLLOUT : 0)); }

std::string text_of(const Json& message) { return message.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json to_exact(const Words& words) {
  Json list = Json::array();
  for (const std::string& word : words) {
    const bool is_ascii = std::ranges::all_of(word, [](unsigned char byte) { return byte < 0x80; });
    list.push_back(is_ascii ? Json(word) : Json(std::vector<unsigned char>(word.begin(), word.end())));
  }
  return list;
}

Words from_exact(const Json& words) {
  Words list;
  for (const Json& word : words.get_ref<const Json::array_t&>()) {
    std::string& text = list.emplace_back(word.is_array() ? "" : word.get<std::string>());
    if (word.is_array()) {
      for (const Json& byte : word) {
        if (!byte.is_number_unsigned() || byte > 255) throw InputError("an argument's bytes must be from 0 to 255");
        text += byte.get<char>();
      }
    }
    if (text.find('\0') != std::string::npos) throw InputError("an argument holds a NUL");
  }
  return list;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool ends_c1_control = at > 0 && text[at - 1] == '\xc2' && byte < 0xa0;
    shown += byte < ' ' || byte == 0x7f || ends_c1_control ? fmt::format("\\x{:02x}", byte) : std::string(1, text[at]);
  }
  return shown;
}

}  // namespace raymill::server
