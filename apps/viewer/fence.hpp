// Keeps the viewer within the folders that it was given.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "raymill/browse.hpp"

namespace raymill::viewer {

[[noreturn]] void refuse_as_changed(const std::filesystem::path& input);

class Fence {
 public:
  /// Reading is allowed in the folder of each path among the options, and writing in those of the input and output.
  /// Both are in `--allow`'s.
  explicit Fence(ViewJob job);

  /// Refuses a file that lies outside, once its links are followed. It refers to this object.
  [[nodiscard]] FileCheck check() { return checker(false); }

  /// As `check`, and the file may never change: the slices on the page must be those of a full run.
  [[nodiscard]] FileCheck check_and_hold() { return checker(true); }

  /// Refuses if a file that passed has since been replaced by a link that leads outside, or is held and has changed.
  void check_again();

  /// Refuses a place outside, and one that is taken.
  void check_output(const std::filesystem::path& output) const;

 private:
  using Paths = std::vector<std::filesystem::path>;
  using Identity = std::array<std::int64_t, 5>;

  struct Passed {
    Identity identity;
    bool is_held = false;

    void update(const std::string& file, const Identity& now);
  };

  static Identity identity_of(const std::filesystem::path& file);
  FileCheck checker(bool holds);

  Paths readable_;
  Paths writable_;
  std::mutex mutex_;
  std::map<std::string, Passed> passed_;
};

}  // namespace raymill::viewer
