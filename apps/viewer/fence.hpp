// Keeps the viewer within the folders that it was given.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "raymill/browse.hpp"

namespace raymill::viewer {

class Fence {
 public:
  /// Reading is allowed in the folder of each path among the options, and writing in those of the input and output.
  /// Both are in `--allow`'s.
  explicit Fence(ViewJob job);

  /// Refuses a file that lies outside, once its links are followed. It refers to this object.
  [[nodiscard]] FileCheck check();

  /// Refuses if a file that passed has since been replaced by a link that leads outside.
  void check_again();

  /// Refuses a place outside, and one that is taken.
  void check_output(const std::filesystem::path& output) const;

 private:
  using Paths = std::vector<std::filesystem::path>;
  using Identity = std::pair<std::uint64_t, std::uint64_t>;

  static Identity identity_of(const std::filesystem::path& file);

  Paths readable_;
  Paths writable_;
  std::mutex mutex_;
  std::map<std::string, Identity> passed_;
};

}  // namespace raymill::viewer
