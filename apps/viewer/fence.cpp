#include "viewer/fence.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "viewer/messages.hpp"

namespace raymill::viewer {
namespace {

namespace fs = std::filesystem;

/// With the links followed in as much of it as exists.
fs::path resolved(const fs::path& path) {
  std::error_code fault;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), fault);
  if (fault) throw InputError(fmt::format("cannot reach {}: {}", path.string(), fault.message()));
  return real.has_filename() ? real : real.parent_path();
}

fs::path folder_of(const fs::path& path) {
  std::error_code absent;
  return resolved(fs::is_directory(path, absent) ? path : fs::absolute(path).parent_path());
}

/// These are checked at each read, so they need not be remembered.
bool is_zarr_chunk(const fs::path& file) {
  return !file.has_extension() && file.native().find(".zarr/0/") != std::string::npos;
}

void require_within(const fs::path& path, const std::vector<fs::path>& folders, const char* verb) {
  const fs::path real = resolved(path);
  const auto holds = [&](const fs::path& folder) { return std::ranges::mismatch(folder, real).in1 == folder.end(); };
  if (std::ranges::any_of(folders, holds)) return;
  const std::string subject =
      real == fs::absolute(path) ? real.string() + " is" : fmt::format("{} leads to {},", path.string(), real.string());
  throw Refusal(forbidden, fmt::format("{} outside the folders that the viewer may {}; start it with --allow {}",
                                       subject, verb, real.parent_path().string()));
}

}  // namespace

void refuse_as_changed(const fs::path& input) {
  throw Refusal(conflict, input.string() + " has changed; start the viewer again");
}

Fence::Fence(ViewJob job) {
  for (const fs::path& folder : job.allowed) {
    if (std::error_code absent; !fs::is_directory(folder, absent)) {
      throw InputError(fmt::format("--allow: {} is not a folder", folder.string()));
    }
    writable_.push_back(resolved(folder));
  }
  writable_.push_back(folder_of(job.recon.scan.input));
  if (const fs::path& output = job.recon.output; !output.empty()) {
    writable_.push_back(resolved((fs::absolute(output) / "..").lexically_normal()));
  }
  readable_ = writable_;
  for (const Option& option : options_of(job)) {
    if (const fs::path* path = option.path()) readable_.push_back(folder_of(*path));
  }
}

Fence::Identity Fence::identity_of(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  // A folder changes whenever an output is written in it.
  if (S_ISDIR(status.st_mode)) status.st_size = status.st_mtim.tv_sec = status.st_mtim.tv_nsec = 0;
  return {std::int64_t(status.st_dev), std::int64_t(status.st_ino), status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

void Fence::Passed::update(const std::string& file, const Identity& now) {
  if (is_held && now != identity) refuse_as_changed(file);
  identity = now;
}

FileCheck Fence::checker(bool holds) {
  return [this, holds](const fs::path& file) {
    const Identity identity = identity_of(file);
    require_within(file, readable_, "read");
    if (is_zarr_chunk(file)) return;
    const std::scoped_lock lock(mutex_);
    Passed& known = passed_[file];
    known.update(file, identity);
    known.is_held |= holds;
  };
}

void Fence::check_again() {
  const std::scoped_lock lock(mutex_);
  for (auto& [file, known] : passed_) {
    const Identity now = identity_of(file);
    if (now != known.identity) require_within(file, readable_, "read");
    known.update(file, now);
  }
}

void Fence::check_output(const fs::path& output) const {
  const fs::path named = output.has_filename() ? output : output.parent_path();
  const fs::path partial = named.native() + ".partial";
  require_within(named, writable_, "write");
  require_within(partial, writable_, "write");
  std::error_code absent;
  if (fs::exists(fs::symlink_status(named, absent)) || fs::is_symlink(partial, absent)) {
    throw InputError(fmt::format("{} exists, and the viewer replaces nothing; choose another name", named.string()));
  }
}

}  // namespace raymill::viewer
