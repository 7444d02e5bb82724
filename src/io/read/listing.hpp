// Sorts the image files of a folder into numbered series, by their names alone.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/read/found_scan.hpp"

namespace raymill {

using Paths = std::vector<std::filesystem::path>;

struct NumberedFile {
  std::filesystem::path path;
  std::vector<Index> numbers;  ///< Those in its name, without the extension.
};

/// Files whose names differ only in their numbers and letter case.
struct Series {
  std::vector<std::string> words;   ///< Of the names, in lower case.
  std::string extension;            ///< In lower case, and `.tif` for `.tiff`.
  std::vector<NumberedFile> files;  ///< Sorted by their numbers.

  [[nodiscard]] Paths paths() const;
};

/// Without hidden entries.
struct Listing {
  Paths files;
  Paths folders;
};

/// Of a folder, or the files that match a name with `*` or `?`.
Listing list(const std::filesystem::path& place);
bool is_pattern(const std::filesystem::path& path);

/// Whether `list` takes it.
bool names_many(const std::filesystem::path& path);

std::string extension_of(const std::filesystem::path& path);
bool is_image(const std::filesystem::path& path);

/// The longest comes first.
std::vector<Series> series_among(const Paths& files);

/// The files in the order of their frame numbers. Refuses a gap, and names that give no one order.
Paths in_frame_order(const Series& series);

/// The same, with the names that the files in any gaps would have. Refuses gaps that outnumber the files.
Paths with_gaps_named(const Series& series);

/// The words of a name, in lower case.
std::vector<std::string> words_of(const std::string& name);

}  // namespace raymill
