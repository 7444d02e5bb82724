// An open file that many threads read or write at stated offsets.
#pragma once

#include <sys/uio.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "raymill/array.hpp"

namespace raymill {

class File {
 public:
  /// Opens a regular file, with read-ahead off: our reads are large already, and often far apart.
  static File open(const std::filesystem::path& path);

  /// Opens for writing, and creates the file if need be. Keeps what it holds.
  static File create(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] Index size() const;

  /// Fills all the pieces, at most IOV_MAX, or throws. Uses them up.
  void read(Index offset, std::span<iovec> pieces) const;
  void read(Index offset, std::span<std::byte> bytes) const;

  /// The first `bytes` of the file, or all of a shorter one.
  [[nodiscard]] std::string head(Index bytes) const;

  void write(Index offset, std::span<iovec> pieces) const;
  void write(Index offset, std::string_view bytes) const;
  void resize(Index bytes) const;
  void sync() const;

  /// A network file system may report a failed write only here.
  void close();

 private:
  File(std::filesystem::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::filesystem::path path_;
  int descriptor_;
};

/// Creates a small file in one go.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The system's words for `errno`.
std::string last_error();

[[noreturn]] void reject_cut_off(const std::filesystem::path& path, Index size, Index needed);

}  // namespace raymill
