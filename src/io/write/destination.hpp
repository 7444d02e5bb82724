// Where an output goes, and whether it may.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

/// How a process comes to `OUTPUT.partial`.
enum class Entry : std::uint8_t {
  fresh,   ///< It clears what is there.
  resume,  ///< It takes over what an interrupted job left.
  guest,   ///< Another process holds it, and will finish the output.
};

struct Destination {
  std::filesystem::path path;      ///< The output: a file, or a folder of files.
  bool is_folder = false;          ///< If not, `files` lie beside `path`.
  std::vector<std::string> files;  ///< The names of all that is written.
  Index bytes = 0;

  /// Whether a file with another name, or a folder, is part of an earlier output, and so must go with it.
  std::function<bool(const std::filesystem::path&)> is_leftover;

  Entry entry = Entry::fresh;

  [[nodiscard]] std::filesystem::path folder() const { return is_folder ? path : path.parent_path(); }
};

Destination file_destination(const std::filesystem::path& path, Index bytes);

/// Follows links, so that the files are written on the disk where they will stay. The caller names the files.
Destination folder_destination(const std::filesystem::path& path, Index bytes);

/// All that a folder holds, at any depth. Anything else stands for itself.
std::vector<std::filesystem::path> paths_under(const std::filesystem::path& path);

/// The folder that holds the files until they are whole.
std::filesystem::path partial_path(const Destination& destination);

/// Whether every file of the output is in its place.
bool is_whole(const Destination& destination);

/// The files that the output would replace. Throws if there are any, unless `overwrite`.
std::vector<std::filesystem::path> files_to_replace(const Destination& destination, bool overwrite);

/// Free bytes, with those that an interrupted job left.
Index room_at(const Destination& destination);

/// Throws if the output exists, would replace one of `inputs`, may not be written or lacks room. Changes nothing.
void check_destination(const Destination& destination, bool overwrite, std::span<const std::filesystem::path> inputs);

}  // namespace raymill
