#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace raymill {
namespace {

/// Calls preadv or pwritev until all is moved, since either may stop short. Returns the last call's result.
template <class Call>
ssize_t move_all(Call call, int descriptor, Index offset, std::span<iovec> pieces) {
  while (true) {
    const ssize_t moved = call(descriptor, pieces.data(), static_cast<int>(pieces.size()), offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return moved;
    offset += moved;
    auto left = static_cast<std::size_t>(moved);
    for (; !pieces.empty() && left >= pieces.front().iov_len; pieces = pieces.subspan(1))
      left -= pieces.front().iov_len;
    if (pieces.empty()) return moved;
    pieces.front() = {static_cast<std::byte*>(pieces.front().iov_base) + left, pieces.front().iov_len - left};
  }
}

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  if (errno == ENOSPC) fail("cannot write {}: the disk is full", path.string());
  fail("cannot write {}: {}", path.string(), last_error());
}

}  // namespace

File File::open(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a pipe waits for its writer.
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  // With it, a file that Samba or NFS has leased to a client is refused, instead of being called back.
  if (descriptor < 0 && errno == EWOULDBLOCK) descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) reject("cannot open {}: {}", path.string(), last_error());
  File file(path, descriptor);
  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail("cannot read {}: {}", path.string(), last_error());
  if (S_ISDIR(status.st_mode)) reject("{} is a folder, not a file", path.string());
  if (!S_ISREG(status.st_mode)) reject("{} is a pipe or a device, not a file", path.string());
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
  return file;
}

File File::create(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_to_write(path);
  return {path, descriptor};
}

File::File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Index File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("cannot read {}: {}", path_.string(), last_error());
  return status.st_size;
}

void File::read(Index offset, std::span<iovec> pieces) const {
  const ssize_t result = move_all(preadv, descriptor_, offset, pieces);
  if (result < 0) fail("cannot read {}: {}", path_.string(), last_error());
  if (result == 0) reject("{} was cut off while it was being read: it now has {} bytes", path_.string(), size());
}

void File::read(Index offset, std::span<std::byte> bytes) const {
  iovec piece{bytes.data(), bytes.size()};
  if (!bytes.empty()) read(offset, std::span(&piece, 1));
}

std::string File::head(Index bytes) const {
  std::string text(std::min(bytes, size()), '\0');
  read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void File::write(Index offset, std::span<iovec> pieces) const {
  const ssize_t result = move_all(pwritev, descriptor_, offset, pieces);
  if (result == 0) errno = ENOSPC;
  if (result <= 0) fail_to_write(path_);
}

void File::write(Index offset, std::string_view bytes) const {
  iovec piece{const_cast<char*>(bytes.data()), bytes.size()};
  if (!bytes.empty()) write(offset, std::span(&piece, 1));
}

void File::resize(Index bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail_to_write(path_);
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail_to_write(path_);  // EINVAL: this file system cannot.
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_to_write(path_);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  File file = File::create(path);
  file.write(0, bytes);
  file.close();
}

std::string last_error() { return std::generic_category().message(errno); }

void reject_cut_off(const std::filesystem::path& path, Index size, Index needed) {
  reject("{} is cut off: it has {} bytes, but its header needs {}", path.string(), size, needed);
}

}  // namespace raymill
