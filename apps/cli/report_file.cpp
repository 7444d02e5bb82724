#include "report_file.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "raymill/error.hpp"
#include "raymill/whole_file.hpp"

namespace raymill::cli {
namespace {

namespace fs = std::filesystem;

/// Neither need exist yet.
bool same_place(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolved = [&](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path), ignored) / ""; };
  return fs::equivalent(a, b, ignored) || resolved(a) == resolved(b);
}

[[noreturn]] void refuse(const fs::path& report, std::string_view reason) {
  throw InputError(fmt::format("--report {}: {}", report.string(), reason));
}

}  // namespace

ReportFile::ReportFile(fs::path path, const Options& options, bool overwrite, const fs::path& new_folder)
    : path_(std::move(path)), overwrite_(overwrite) {
  if (path_.empty()) return;
  for (const Option& option : options) {
    const fs::path* other = option.path();
    if (other == nullptr || option.name == "report") continue;
    // A .npy file keeps its scale and options beside it.
    const bool is_sidecar =
        strcasecmp(other->extension().c_str(), ".npy") == 0 && same_place(path_, other->string() + ".json");
    if (is_sidecar || same_place(path_, *other)) {
      refuse(path_, fmt::format("the job's {} uses this name; choose another", option.name));
    }
  }
  // The options do not name every frame, data file or header that a report could replace.
  if (strcasecmp(path_.extension().c_str(), ".json") != 0) refuse(path_, "name a .json file, not a folder or data");
  check_replaceable();
  const fs::path folder = fs::absolute(path_).parent_path();
  std::error_code ignored;
  for (fs::path made = new_folder.empty() ? "" : fs::absolute(new_folder); made.has_relative_path();
       made = made.parent_path()) {
    if (same_place(folder, made) && !fs::exists(made, ignored)) return;
  }
  if (access((folder / ".").c_str(), W_OK) != 0) {
    refuse(path_, fmt::format("cannot write in {}: {}", folder.string(), std::generic_category().message(errno)));
  }
}

void ReportFile::check_replaceable() const {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path_, error);
  if (!fs::status_known(status)) refuse(path_, error.message());
  if (!path_.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    refuse(path_, "this is a folder, link or device; name a file");
  }
  if (fs::exists(status) && !overwrite_) refuse(path_, "it exists; add --overwrite to replace it");
}

void ReportFile::write(std::string_view json) const {
  if (path_.empty()) return;
  check_replaceable();
  try {
    write_whole_file(path_, std::string(json) + '\n', overwrite_);
  } catch (const Error& error) {
    throw Error(fmt::format("the job is done, but its report {} is not: {}", path_.string(), error.what()));
  }
}

}  // namespace raymill::cli
