#include "io/write/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <future>
#include <ranges>
#include <set>

#include "core/fail.hpp"
#include "io/write/journal.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = "raymill.lock";
constexpr const char* guests_name = "guests.lock";
constexpr const char* void_name = "void";
constexpr const char* new_name = "new";
constexpr const char* old_name = "replaced";
constexpr const char* moves_name = "publishing";
constexpr const char* draft_name = "publishing.draft";

/// Never replaces `to`, where the file system can promise that.
bool rename_to_new(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return (errno == EINVAL || errno == ENOSYS) && std::rename(from.c_str(), to.c_str()) == 0;
}

[[noreturn]] void fail_to_rename(const fs::path& from, const fs::path& to) {
  fail("cannot rename {} to {}: {}", from.string(), to.string(), last_error());
}

/// False once the lock's last holder has removed it.
bool is_still_named(const File& file) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.descriptor(), &opened) == 0 && stat(file.path().c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// A folder that only happens to have the name is not ours to clear.
void require_ours(const fs::path& partial, const Destination& destination) {
  std::error_code absent;
  const std::vector<fs::path> entries(fs::directory_iterator(partial, absent), {});
  if (std::ranges::find(entries, lock_name, &fs::path::filename) != entries.end()) return;
  for (const fs::path& entry : entries) {
    if (std::ranges::find(destination.files, entry.filename().string()) == destination.files.end()) {
      reject("{} is in the way, and raymill did not write {}; move it or choose another output", partial.string(),
             entry.filename().string());
    }
  }
}

/// One thread frees a RAM disk's files at about 6 GB/s, slower than many write them.
void unlink_in_parallel(const fs::path& folder) {
  constexpr std::size_t most_threads = 8;
  constexpr std::size_t files_per_thread = 16;
  std::error_code absent;
  if (fs::is_symlink(folder, absent)) return;
  const std::vector<fs::path> files(fs::recursive_directory_iterator(folder, absent), {});
  std::vector<std::future<void>> workers(std::min(most_threads, files.size() / files_per_thread));
  for (std::size_t first = 0; first < workers.size(); ++first) {
    workers[first] = std::async([&files, first, step = workers.size()] {
      for (std::size_t index = first; index < files.size(); index += step) unlink(files[index].c_str());
    });
  }
}

void remove_all_but_lock(const fs::path& partial, std::error_code& error) {
  std::error_code absent;
  fs::rename(partial / journal_name, partial / void_name, absent);
  fs::remove(partial / moves_name, absent);
  for (const char* name : {new_name, old_name}) unlink_in_parallel(partial / name);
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

/// Only where nobody would miss the folder: it is not the working one, and has the same owners and permissions.
bool rename_over_empty(const fs::path& from, const fs::path& to) {
  struct stat ours{};
  struct stat theirs{};
  std::error_code unreachable;
  if (stat(from.c_str(), &ours) != 0 || stat(to.c_str(), &theirs) != 0 || fs::equivalent(to, ".", unreachable))
    return false;
  return ours.st_mode == theirs.st_mode && ours.st_uid == theirs.st_uid && ours.st_gid == theirs.st_gid &&
         std::rename(from.c_str(), to.c_str()) == 0;
}

struct Moves {
  std::vector<std::string> old_names;
  std::vector<std::string> new_names;
};

/// What is left of the prepared moves.
Moves moves_left(const fs::path& partial, const fs::path& folder) {
  const File note = File::open(partial / moves_name);
  const std::string text = note.head(note.size());
  Moves left;
  std::set<std::string> arrived;
  bool is_old = false;
  for (const auto part : std::views::split(text, '/')) {
    const std::string name(part.begin(), part.end());
    std::error_code absent;
    if (name.empty()) {
      is_old = true;
    } else if (is_old) {
      if (!arrived.contains(name) && fs::exists(fs::symlink_status(folder / name, absent)))
        left.old_names.push_back(name);
    } else if (fs::exists(partial / new_name / name, absent)) {
      left.new_names.push_back(name);
    } else {
      if (!fs::exists(folder / name, absent)) fail("cannot find {} in {} or in its place", name, partial.string());
      arrived.insert(name);
    }
  }
  return left;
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
  unlink(partial_.c_str());  // Removes a file or a link of that name, never a folder.
  require_ours(partial_, destination_);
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

/// Short jobs do not wait for the disk. On a RAM disk nobody does.
void Staging::sync_if_worthwhile() const {
  if (is_fresh() && std::chrono::steady_clock::now() - start_ < journal_interval) return;
  if (lock_ && syncfs(lock_->descriptor()) != 0) fail("cannot write {}: {}", destination_.path.string(), last_error());
}

void Staging::prepare() {
  const std::vector<fs::path> old_files = files_to_replace(destination_, overwrite_);
  // A name holds no slash, so one ends each, and another parts the two lists.
  std::string names;
  for (const std::string& name : destination_.files) names += name + '/';
  names += '/';
  for (const fs::path& old_file : old_files) names += old_file.filename().string() + '/';
  const fs::path draft = partial_ / draft_name;
  unlink(draft.c_str());
  write_file(draft, names);
  sync_if_worthwhile();
  if (!old_files.empty()) {
    // Otherwise a power cut could take both the old output and the new.
    for (const fs::path& path : paths_under(partial_ / new_name)) {
      if (!fs::is_directory(path)) File::open(path).sync();
    }
  }
  if (!rename_to_new(draft, partial_ / moves_name)) fail_to_rename(draft, partial_ / moves_name);
}

void Staging::publish() {
  if (!was_publishing(partial_)) prepare();
  move_into_place();
  remove();
}

void Staging::move_into_place() const {
  const auto [old_names, new_names] = moves_left(partial_, destination_.folder());
  const fs::path staged = partial_ / new_name;
  const fs::path& path = destination_.path;
  std::error_code absent;
  if (destination_.is_folder && !fs::exists(path, absent)) {
    if (!rename_to_new(staged, path)) fail_to_rename(partial_, path);
  } else if (!destination_.is_folder && new_names == std::vector{path.filename().string()} && old_names == new_names) {
    if (std::rename((staged / new_names[0]).c_str(), path.c_str()) != 0) fail_to_rename(staged / new_names[0], path);
  } else if (!destination_.is_folder || !rename_over_empty(staged, path)) {
    exchange_files(old_names, new_names);
  }
  sync_if_worthwhile();
}

/// All old files leave before a new one arrives, so that the two are never mixed.
void Staging::exchange_files(const std::vector<std::string>& old_names,
                             const std::vector<std::string>& new_names) const {
  make_folder(partial_ / old_name);
  const fs::path folder = destination_.folder();
  std::vector<std::pair<fs::path, fs::path>> moves;
  moves.reserve(old_names.size() + new_names.size());
  for (const std::string& name : old_names) moves.emplace_back(folder / name, partial_ / old_name / name);
  for (const std::string& name : std::views::reverse(new_names))
    moves.emplace_back(partial_ / new_name / name, folder / name);
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    if (rename_to_new(move->first, move->second)) continue;
    const int cause = errno;
    for (auto done = move; done-- != moves.begin();) rename_to_new(done->second, done->first);
    errno = cause;
    fail_to_rename(move->first, move->second);
  }
}

void Staging::remove() noexcept {
  if (!lock_) return;
  std::error_code error;
  remove_all_but_lock(partial_, error);
  if (!error) unlink(lock_->path().c_str());  // It stays to mark what could not be removed as ours.
  lock_.reset();
  rmdir(partial_.c_str());
}

}  // namespace raymill
