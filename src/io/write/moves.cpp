#include "io/write/moves.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "core/fail.hpp"
#include "io/write/staging.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_rename(const fs::path& from, const fs::path& to) {
  fail("cannot rename {} to {}: {}", from.string(), to.string(), last_error());
}

/// Unlike an absent file, one that cannot be seen is an error: what happens to the earlier output depends on it.
bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

struct Moves {
  std::vector<std::string> new_names;
  std::vector<std::string> old_names;
};

Moves noted_moves(const fs::path& partial) {
  const File note = File::open(partial / moves_name);
  const std::string text = note.head(note.size());
  Moves moves;
  std::vector<std::string>* list = &moves.new_names;
  for (const auto name : std::views::split(text, '/')) {
    if (name.empty()) {
      list = &moves.old_names;
    } else {
      list->emplace_back(name.begin(), name.end());
    }
  }
  return moves;
}

Moves left_of(const Moves& all, const fs::path& partial, const fs::path& folder) {
  Moves left;
  std::set<std::string> arrived;
  for (const std::string& name : all.new_names) {
    if (is_there(partial / new_name / name)) {
      left.new_names.push_back(name);
    } else {
      if (!is_there(folder / name)) fail("cannot find {} in {} or in its place", name, partial.string());
      arrived.insert(name);
    }
  }
  for (const std::string& name : all.old_names) {
    if (!arrived.contains(name) && is_there(folder / name)) left.old_names.push_back(name);
  }
  return left;
}

/// The extended ones, which include access control lists. Nothing if they cannot be read.
std::optional<std::map<std::string, std::string>> attributes_of(const fs::path& path) {
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t listed = listxattr(path.c_str(), names.data(), names.size());
  if (listed < 0 && errno != ENOTSUP) return std::nullopt;
  std::map<std::string, std::string> attributes;
  for (ssize_t at = 0; at < listed; at = ssize_t(names.find('\0', at)) + 1) {
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t size = getxattr(path.c_str(), &names[at], value.data(), value.size());
    if (size < 0) return std::nullopt;
    attributes[&names[at]] = value.substr(0, size);
  }
  return attributes;
}

/// Only where nobody would miss the folder: it holds just what is replaced, is not the working one, and has the same
/// owners, permissions and extended attributes as ours.
bool move_aside_whole(const fs::path& partial, const fs::path& folder, const Moves& left) {
  struct stat ours{};
  struct stat theirs{};
  std::error_code unreachable;
  if (stat((partial / new_name).c_str(), &ours) != 0 || stat(folder.c_str(), &theirs) != 0 ||
      fs::equivalent(folder, ".", unreachable)) {
    return false;
  }
  const auto attributes = attributes_of(folder);
  return attributes && attributes == attributes_of(partial / new_name) && ours.st_mode == theirs.st_mode &&
         ours.st_uid == theirs.st_uid && ours.st_gid == theirs.st_gid &&
         std::distance(fs::directory_iterator(folder), {}) == std::ssize(left.old_names) &&
         std::rename(folder.c_str(), (partial / old_name).c_str()) == 0;
}

/// All old files leave before a new one arrives, so that the two are never mixed. The first in each list is the one
/// that readers start from, so it is the first to go and the last to come.
void move_one_by_one(const fs::path& partial, const fs::path& folder, const Moves& left) {
  if (!left.old_names.empty()) make_folder(partial / old_name);
  for (const std::string& name : left.old_names) move_to_new(folder / name, partial / old_name / name);
  for (const std::string& name : std::views::reverse(left.new_names))
    move_to_new(partial / new_name / name, folder / name);
}

}  // namespace

void move_to_new(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
  if (errno != EINVAL && errno != ENOSYS) fail_to_rename(from, to);
  // NFS takes no flags.
  if (is_there(to)) fail("cannot rename {} to {}, which exists", from.string(), to.string());
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_to_rename(from, to);
}

fs::path draft_moves(const fs::path& partial, std::span<const std::string> new_names,
                     std::span<const fs::path> old_files) {
  // A name holds no slash, so one ends each, and another parts the two lists.
  std::string names;
  for (const std::string& name : new_names) names += name + '/';
  names += '/';
  for (const fs::path& old_file : old_files) names += old_file.filename().string() + '/';
  fs::path draft = (partial / moves_name).concat(".draft");
  unlink(draft.c_str());
  write_file(draft, names);
  return draft;
}

bool make_moves(const fs::path& partial, const Destination& destination) {
  const Moves all = noted_moves(partial);
  const Moves left = left_of(all, partial, destination.folder());
  const fs::path& path = destination.path;
  if (destination.is_folder && (!is_there(path) || move_aside_whole(partial, path, left))) {
    move_to_new(partial / new_name, path);
  } else if (all.new_names.size() == 1 && left.new_names == all.new_names && left.old_names == all.new_names) {
    const fs::path staged = partial / new_name / all.new_names[0];
    const fs::path place = destination.folder() / all.new_names[0];
    if (std::rename(staged.c_str(), place.c_str()) != 0) fail_to_rename(staged, place);
  } else {
    move_one_by_one(partial, destination.folder(), left);
  }
  return !all.old_names.empty();
}

void take_back_moves(const fs::path& partial, const Destination& destination) try {
  const Moves all = noted_moves(partial);
  const fs::path folder = destination.folder();
  const auto is_waiting = [&](const std::string& name) { return is_there(partial / new_name / name); };
  if (std::ranges::none_of(all.new_names, is_waiting)) return;
  const bool old_have_left = std::ranges::all_of(all.old_names, [&](const std::string& name) {
    return is_there(partial / old_name / name);  // No new file comes before that.
  });
  for (const std::string& name : all.new_names) {
    if (old_have_left && !is_waiting(name) && is_there(folder / name))
      move_to_new(folder / name, partial / new_name / name);
  }
  if (!is_there(folder) && is_there(partial / old_name)) move_to_new(partial / old_name, folder);
  for (const std::string& name : std::views::reverse(all.old_names)) {
    if (is_there(partial / old_name / name)) move_to_new(partial / old_name / name, folder / name);
  }
} catch (const std::exception& error) {
  fail("{} is not whole, and {} keeps the rest of it: {}", destination.path.string(), partial.string(), error.what());
}

}  // namespace raymill
