#include "io/write/disk.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "core/fail.hpp"
#include "io/many_files.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// One thread frees a RAM disk's files at about 6 GB/s, slower than many write them. Syncs that run together share
/// their commits of the file system's journal.
void for_each_path(std::span<const fs::path> paths, void (*work)(const fs::path&)) {
  constexpr Index paths_per_thread = 16;
  for_each_file(std::ssize(paths), [&](Index at) { work(paths[at]); }, paths_per_thread);
}

void sync_one(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == EACCES) return;  // A folder may take files without showing them.
  const int cause = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (cause == 0 || cause == EINVAL) return;  // EINVAL: this file system cannot.
  fail("cannot write {}: {}", path.string(), std::generic_category().message(cause));
}

}  // namespace

bool is_on_ram_disk(const File& file) {
  struct statfs disk{};
  return fstatfs(file.descriptor(), &disk) == 0 && disk.f_type == TMPFS_MAGIC;
}

void sync_all(std::span<const fs::path> paths) { for_each_path(paths, sync_one); }

void unlink_files_in(const fs::path& folder) {
  std::error_code absent;
  if (fs::is_symlink(folder, absent)) return;
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, absent), end; entry != end; entry.increment(absent))
    files.push_back(*entry);
  for_each_path(files, [](const fs::path& file) { unlink(file.c_str()); });
}

}  // namespace raymill
