// Work on many files at once, and what it takes to get them onto the disk.
#pragma once

#include <filesystem>
#include <span>

#include "io/file.hpp"

namespace raymill {

bool is_on_ram_disk(const File& file);

/// Waits until these files and folders are on the disk. Throws if a write to one has failed since it was closed.
void sync_all(std::span<const std::filesystem::path> paths);

/// Removes the files under a folder, as far as it can, and leaves the folders.
void unlink_files_in(const std::filesystem::path& folder);

}  // namespace raymill
