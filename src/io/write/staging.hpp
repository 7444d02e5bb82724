// Makes an output whole or plainly absent.
#pragma once

#include <filesystem>
#include <optional>

#include "io/file.hpp"
#include "io/write/destination.hpp"

namespace raymill {

/// With any missing parents. Returns whether it was absent.
bool make_folder(const std::filesystem::path& path);

/// The folder in `OUTPUT.partial` that says what is written. It goes first whenever files are removed.
inline constexpr const char* journal_name = "journal";

/// Whether a job had all its files in `partial` whole, and ended before it had moved them into place and tidied up.
bool was_publishing(const std::filesystem::path& partial);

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

  /// Gets the closed files onto the disk, and notes which they replace, so that another process could move them. A job
  /// with several outputs prepares all before it publishes any, since only this needs room.
  void prepare();

  /// Moves the closed files into place. If one cannot move, an earlier output is put back.
  void publish();

  /// Makes the moves that a killed job had prepared, if any, and removes its folder.
  static void tidy_after(Destination destination);

 private:
  explicit Staging(Destination destination);
  [[nodiscard]] bool must_sync(bool replaces) const;
  void lock();
  void visit();
  void move_into_place();
  void remove() noexcept;

  Destination destination_;
  bool overwrite_;
  std::filesystem::path partial_;
  std::optional<File> lock_;
  bool is_kept_;
};

}  // namespace raymill
