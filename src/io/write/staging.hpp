// Makes an output whole or plainly absent.
#pragma once

#include <filesystem>
#include <optional>

#include "io/file.hpp"
#include "io/write/destination.hpp"

namespace raymill {

/// With any missing parents. Returns whether it was absent.
bool make_folder(const std::filesystem::path& path);

/// The folder in `OUTPUT.partial` that says what is written. It goes first whenever files are moved or removed.
inline constexpr const char* journal_name = "journal";

/// The locked folder `OUTPUT.partial`, in which an output's files are written. A fresh one is removed with this object.
class Staging {
 public:
  /// Checks the destination, takes the lock, and enters as the destination says.
  Staging(Destination destination, bool overwrite);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to write one of the destination's files.
  [[nodiscard]] std::filesystem::path file(Index index = 0) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return partial_; }
  [[nodiscard]] bool is_fresh() const { return destination_.entry == Entry::fresh; }

  /// Leaves the folder behind unless it is published.
  void keep() { is_kept_ = true; }

  /// Moves the closed files into place. If it throws, an earlier output is as it was.
  void publish();

 private:
  void lock();
  void visit();
  void move_into_place(const std::vector<std::filesystem::path>& old_files) const;
  void exchange_files(const std::vector<std::filesystem::path>& old_files) const;
  void remove() noexcept;

  Destination destination_;
  bool overwrite_;
  std::filesystem::path partial_;
  std::optional<File> lock_;
  bool is_kept_;
};

}  // namespace raymill
