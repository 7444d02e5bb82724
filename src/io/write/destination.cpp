#include "io/write/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "io/many_files.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// True of a dangling link too.
bool is_present(const fs::path& path) {
  std::error_code unreachable;
  return fs::exists(fs::symlink_status(path, unreachable));
}

bool is_folder(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable);
}

fs::path absolute_output(const fs::path& path) {
  if (path.empty()) reject("no output was named");
  return fs::absolute(path);
}

/// A rename cannot cross a mount.
bool is_mount_point(const fs::path& folder) {
  struct statx inner{};
  struct statx outer{};
  if (statx(AT_FDCWD, folder.c_str(), 0, 0, &inner) != 0) return false;
  if (statx(AT_FDCWD, folder.parent_path().c_str(), 0, 0, &outer) != 0) return false;
  return (inner.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 || inner.stx_dev_major != outer.stx_dev_major ||
         inner.stx_dev_minor != outer.stx_dev_minor;
}

std::vector<fs::path> existing_files(const Destination& destination) {
  std::vector<fs::path> found;
  if (!is_folder(destination.folder())) return found;
  if (!destination.is_leftover) {
    for (const std::string& name : destination.files) {
      if (is_present(destination.folder() / name)) found.push_back(destination.folder() / name);
    }
    return found;
  }
  const std::set<std::string> names(destination.files.begin(), destination.files.end());
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(destination.folder(), error)) {
    if (names.contains(entry.path().filename()) || destination.is_leftover(entry.path())) found.push_back(entry.path());
  }
  if (error) reject("cannot list {}: {}", destination.folder().string(), error.message());
  std::ranges::sort(found);  // A header or the first slice is then the first to go.
  return found;
}

/// What an interrupted job left, and the next one removes.
std::vector<fs::path> partial_files(const Destination& destination) { return paths_under(partial_path(destination)); }

std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

void spare_inputs(const std::vector<fs::path>& doomed, std::span<const fs::path> inputs) {
  std::set<std::optional<std::pair<dev_t, ino_t>>> identities;
  for (const fs::path& path : doomed) identities.insert(identity_of(path));
  identities.erase(std::nullopt);
  if (identities.empty()) return;  // Inputs may be many thousands of files.
  for_each_file(std::ssize(inputs), [&](Index at) {
    if (identities.contains(identity_of(inputs[at]))) {
      reject("the output would replace the input {}; choose another name", inputs[at].string());
    }
  });
}

/// The folder, or what there is of the way to it.
fs::path nearest_present(const Destination& destination) {
  fs::path nearest = destination.folder();
  while (!is_present(nearest) && nearest.has_relative_path()) nearest = nearest.parent_path();
  return nearest;
}

}  // namespace

Destination file_destination(const fs::path& path, Index bytes) {
  if (!path.empty() && !path.has_filename()) reject("the output {} must name a file, not a folder", path.string());
  return {.path = absolute_output(path), .files = {path.filename()}, .bytes = bytes};
}

Destination folder_destination(const fs::path& path, Index bytes) {
  std::error_code error;
  fs::path folder = fs::weakly_canonical(absolute_output(path), error);
  if (error) reject("cannot write {}: {}", path.string(), error.message());
  if (!folder.has_filename()) folder = folder.parent_path();
  return {.path = folder, .is_folder = true, .bytes = bytes};
}

std::vector<fs::path> paths_under(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_directory(fs::symlink_status(path, absent))) return {path};
  return {fs::recursive_directory_iterator(path, absent), fs::recursive_directory_iterator()};
}

fs::path partial_path(const Destination& destination) {
  const fs::path& path = destination.path;
  const bool must_be_inside = destination.is_folder && is_folder(path) &&
                              (is_mount_point(path) || access(path.parent_path().c_str(), W_OK) != 0);
  return must_be_inside ? path / ".partial" : fs::path(path.string() + ".partial");
}

bool is_whole(const Destination& destination) {
  return std::ranges::all_of(destination.files,
                             [&](const std::string& name) { return is_present(destination.folder() / name); });
}

std::vector<fs::path> files_to_replace(const Destination& destination, bool overwrite) {
  std::vector<fs::path> files = existing_files(destination);
  for (const fs::path& file : files) {
    std::error_code dangling;
    const fs::file_status status = fs::status(file, dangling);
    const bool is_our_folder = fs::is_directory(status) && destination.is_leftover && destination.is_leftover(file);
    if (fs::exists(status) && !fs::is_regular_file(status) && !is_our_folder) {
      reject("{} exists and is not a plain file; choose another output", file.string());
    }
  }
  if (files.empty() || overwrite) return files;
  if (!destination.is_folder) reject("{} exists; give --overwrite to replace it", files.front().string());
  reject("{} already holds a volume; give --overwrite to replace its {} {}", destination.path.string(), files.size(),
         files.size() == 1 ? "file" : "files");
}

Index room_at(const Destination& destination) {
  struct statvfs disk{};
  if (statvfs(nearest_present(destination).c_str(), &disk) != 0 || disk.f_blocks == 0) {
    return std::numeric_limits<Index>::max();  // Some file systems do not say.
  }
  auto room = static_cast<Index>(disk.f_bavail * disk.f_frsize);
  for (const fs::path& path : partial_files(destination)) {
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0) room += status.st_blocks * S_BLKSIZE;
  }
  return room;
}

void check_destination(const Destination& destination, bool overwrite, std::span<const fs::path> inputs) {
  if (!inputs.empty()) {
    std::vector<fs::path> doomed = partial_files(destination);
    doomed.push_back(destination.path);
    for (const fs::path& path : existing_files(destination))
      std::ranges::move(paths_under(path), std::back_inserter(doomed));
    spare_inputs(doomed, inputs);
  }
  const fs::path nearest = nearest_present(destination);
  if (!is_folder(nearest)) {
    reject("cannot write {}: {} exists and is not a folder", destination.path.string(), nearest.string());
  }
  if (access(nearest.c_str(), W_OK | X_OK) != 0) reject("cannot write in {}: {}", nearest.string(), last_error());
  files_to_replace(destination, overwrite);
  if (const Index room = room_at(destination); room < destination.bytes) {
    fail("{} needs {}, but its disk has {} free", destination.path.string(), bytes_text(destination.bytes),
         bytes_text(room));
  }
}

}  // namespace raymill
