// Makes an output whole or plainly absent.
#pragma once

#include <filesystem>
#include <optional>

#include "io/file.hpp"
#include "io/write/destination.hpp"

namespace raymill {

/// With any missing parents. Returns whether it was absent.
bool make_folder(const std::filesystem::path& path);

/// The locked folder `OUTPUT.partial`, in which an output's files are written. It is removed with this object.
class Staging {
 public:
  /// Checks the destination, takes the lock, and clears what an interrupted job left.
  Staging(Destination destination, bool overwrite);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to write one of the destination's files.
  [[nodiscard]] std::filesystem::path file(Index index = 0) const;

  /// Moves the closed files into place. If it throws, an earlier output is as it was.
  void publish();

 private:
  void lock();
  void exchange_files(const std::vector<std::filesystem::path>& old_files) const;
  void remove() noexcept;

  Destination destination_;
  bool overwrite_;
  std::filesystem::path partial_;
  std::optional<File> lock_;
};

}  // namespace raymill
