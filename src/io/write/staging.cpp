#include "io/write/staging.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "core/fail.hpp"
#include "io/write/disk.hpp"
#include "io/write/moves.hpp"
#include "raymill/whole_file.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = "raymill.lock";
constexpr const char* guests_name = "guests.lock";
constexpr const char* void_name = "void";

/// False once the lock's last holder has removed it.
bool is_still_named(const File& file) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.descriptor(), &opened) == 0 && stat(file.path().c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// What only happens to have the name is not ours to clear. Our lock is the first to come and the last to go.
void require_ours(const fs::path& partial) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(partial, absent);
  if (!fs::exists(status)) return;
  fs::path foreign = "it";
  if (fs::is_directory(status)) {
    const std::vector<fs::path> entries(fs::directory_iterator(partial, absent), {});
    if (entries.empty() || std::ranges::count(entries, lock_name, &fs::path::filename) > 0) return;
    foreign = entries.front().filename();
  }
  reject("{} is in the way, and raymill did not write {}; move it or choose another output", partial.string(),
         foreign.string());
}

void remove_all_but_lock(const fs::path& partial, std::error_code& error) {
  std::error_code absent;
  fs::rename(partial / journal_name, partial / void_name, absent);
  fs::remove(partial / moves_name, absent);
  for (const char* name : {new_name, old_name}) unlink_files_in(partial / name);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(partial, error), {})) {
    if (entry.filename() != lock_name && !error) fs::remove_all(entry, error);
  }
}

/// The other ranks of a job can outlive the one that held the lock.
bool has_guests(const fs::path& partial) {
  std::error_code absent;
  if (!fs::exists(partial / guests_name, absent)) return false;
  return flock(File::create(partial / guests_name).descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool may_skip_sync() {
  const char* wish = std::getenv("RAYMILL_SYNC");
  return wish != nullptr && std::string_view(wish) == "off";
}

}  // namespace

bool was_publishing(const fs::path& partial) {
  std::error_code absent;
  return fs::exists(partial / moves_name, absent);
}

bool make_folder(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) fail("cannot create {}: {}", path.string(), error.message());
  return made;
}

Staging::Staging(Destination destination, bool overwrite)
    : destination_(std::move(destination)),
      overwrite_(overwrite),
      partial_(partial_path(destination_)),
      is_kept_(!is_fresh()) {
  if (destination_.entry == Entry::guest) {
    visit();
    return;
  }
  check_destination(destination_, overwrite_, {});
  lock();
  if (!is_fresh()) return;
  if (was_publishing(partial_)) take_back_moves(partial_, destination_);
  try {
    std::error_code error;
    remove_all_but_lock(partial_, error);
    if (error) fail("cannot clear {}: {}", partial_.string(), error.message());
    files_to_replace(destination_, overwrite_);  // The lock's last holder may have just finished.
    make_folder(partial_ / new_name);
  } catch (...) {
    remove();
    throw;
  }
}

Staging::Staging(Destination destination)
    : destination_(std::move(destination)), overwrite_(false), partial_(partial_path(destination_)), is_kept_(true) {
  destination_.entry = Entry::resume;
  lock();
}

void Staging::tidy_after(Destination destination) {
  std::error_code absent;
  if (!fs::exists(partial_path(destination) / lock_name, absent)) return;
  Staging staging(std::move(destination));
  if (was_publishing(staging.partial_)) staging.move_into_place();
  staging.remove();
}

Staging::~Staging() {
  if (!is_kept_) remove();
}

void Staging::visit() {
  std::error_code absent;
  if (!fs::exists(partial_ / lock_name, absent)) {
    reject("cannot see {}; write the output to a file system that all ranks share", partial_.string());
  }
  File::create(partial_ / guests_name).close();
  lock_.emplace(File::open(partial_ / guests_name));  // NFS shares a lock only among readers.
  flock(lock_->descriptor(), LOCK_SH);
}

void Staging::lock() {
  require_ours(partial_);
  const bool is_new = make_folder(partial_);
  File file = File::create(partial_ / lock_name);
  const bool is_locked = flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0;
  const int cause = is_locked ? 0 : errno;
  if (cause == EWOULDBLOCK || !is_still_named(file) || has_guests(partial_)) {
    reject("another job is writing {}; wait for it or choose another output", destination_.path.string());
  }
  // Some cluster file systems have no locks. There, having made the folder is the lock, or else the word of whoever
  // resumes.
  if (!is_locked && !is_new && is_fresh()) {
    reject("{} exists, and its disk cannot tell whether a job still writes it; if none does, remove it",
           partial_.string());
  }
  lock_.emplace(std::move(file));
}

fs::path Staging::file(Index index) const { return partial_ / new_name / destination_.files.at(index); }

bool Staging::must_sync(bool replaces) const {
  return lock_ && !is_on_ram_disk(*lock_) && (replaces || !may_skip_sync());
}

void Staging::prepare() {
  const auto is_staged = [&](const std::string& name) { return fs::exists(partial_ / new_name / name); };
  if (!lock_ || !is_still_named(*lock_) || !std::ranges::all_of(destination_.files, is_staged)) {
    fail("files were removed from {} while it was being written", partial_.string());
  }
  const std::vector<fs::path> old_files = files_to_replace(destination_, overwrite_);
  const fs::path draft = draft_moves(partial_, destination_.files, old_files);
  if (must_sync(!old_files.empty())) {
    // Otherwise a power cut could leave zeros under the output's name, and a late failure to write would go unseen.
    std::vector<fs::path> written = paths_under(partial_ / new_name);
    written.insert(written.end(), {partial_ / new_name, draft});
    sync_all(written);
  }
  move_to_new(draft, partial_ / moves_name);
}

void Staging::publish() {
  if (!was_publishing(partial_)) prepare();
  move_into_place();
  remove();
}

void Staging::move_into_place() {
  bool replaces = false;
  try {
    replaces = make_moves(partial_, destination_);
  } catch (...) {
    const bool was_kept = std::exchange(is_kept_, true);  // It may hold the only copy of the earlier output.
    take_back_moves(partial_, destination_);
    is_kept_ = was_kept;
    throw;
  }
  if (!must_sync(replaces)) return;
  std::vector folders{destination_.folder()};
  if (destination_.is_folder) folders.push_back(destination_.path.parent_path());
  try {
    sync_all(folders);
  } catch (const Error& error) {
    fail("{} is in place, but a power cut could undo that: {}", destination_.path.string(), error.what());
  }
}

void Staging::remove() noexcept {
  if (!lock_ || !is_still_named(*lock_)) return;  // Whatever is there now is another job's.
  std::error_code error;
  remove_all_but_lock(partial_, error);
  if (!error) unlink(lock_->path().c_str());  // It stays to mark what could not be removed as ours.
  lock_.reset();
  rmdir(partial_.c_str());
}

void write_whole_file(const fs::path& path, std::string_view bytes, bool overwrite) {
  Staging staging(file_destination(path, std::ssize(bytes)), overwrite);
  write_file(staging.file(), bytes);
  staging.publish();
}

}  // namespace raymill
