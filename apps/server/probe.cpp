// The process that says whether one watched scan is whole. A half-written file is the likeliest to crash its reader.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "child.hpp"
#include "watcher.hpp"

namespace raymill::server {
namespace {

namespace fs = std::filesystem;

/// A writer on this machine prevents a lease, though only the file's owner may ask for one. NFS and SMB give the same
/// answer whenever their server has not lent them the file.
bool has_writer(const Descriptor& file) {
  struct statfs system{};
  fstatfs(*file, &system);
  const std::array<std::uint32_t, 3> networks{NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC};
  return std::ranges::count(networks, static_cast<std::uint32_t>(system.f_type)) == 0 &&
         fcntl(*file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

/// HDF5's writers hold a lock.
void require_closed(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file && ((flock(*file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) || has_writer(file))) {
    throw InputError(path.string() + " is still open for writing");
  }
}

Json verdict_on(const fs::path& scan, const fs::path& config_file, Index views) try {
  WatchConfig config(config_file);
  config.job.scan.input = scan;
  require_closed(scan);
  std::string stamps;
  Words neighbours;
  for (const fs::path& file : files_of_whole_scan(config.job, views > 0 ? std::optional(views) : std::nullopt)) {
    require_closed(file);
    stamps += stamp_of(file);
    if (file.lexically_normal().parent_path() == scan.parent_path()) neighbours.push_back(file.lexically_normal());
  }
  return {{"stamp", std::to_string(std::hash<std::string>()(stamps))}, {"neighbours", to_exact(neighbours)}};
} catch (const std::exception& error) {
  return {{"reason", error.what()}};
}

}  // namespace

void probe(Channel& parent) {
  std::signal(SIGIO, SIG_IGN);  // A writer that comes during a lease sends this.
  // While a reader holds HDF5's lock, the detector could not open its file to add to it.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  const std::optional<Json> question = parent.await();
  if (!question) return;
  const Words paths = from_exact(question->at("paths"));
  parent.send(verdict_on(paths.at(0), paths.at(1), question->at("views")));
  parent.finish_sending();
}

}  // namespace raymill::server
