// Host memory for the lists that have an entry for each view, frame or file. It counts against `--memory`.
#pragma once

#include <filesystem>
#include <iterator>
#include <span>

#include "raymill/array.hpp"

namespace raymill {

// The most that bench/growth.py's cases take, by their peak resident memory.
inline constexpr Index bytes_per_view = 1200;  ///< Geometry, weights and places in files. A cone beam takes the most.
inline constexpr Index bytes_per_frame = 200;  ///< A shift, its maps and its line of the table.
inline constexpr Index bytes_per_image = 600;  ///< Besides its name.

/// A path keeps each of its parts apart too, and opening a series holds four copies of it at once.
inline Index bytes_of_name(const std::filesystem::path& file) {
  return 4 * (72 + 64 * std::distance(file.begin(), file.end()) + 2 * std::ssize(file.native()));
}

inline Index bytes_of_names(std::span<const std::filesystem::path> files) {
  Index bytes = 0;
  for (const std::filesystem::path& file : files) bytes += bytes_of_name(file);
  return bytes;
}

}  // namespace raymill
