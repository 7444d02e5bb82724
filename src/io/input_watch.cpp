#include "io/input_watch.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/fail.hpp"
#include "io/many_files.hpp"
#include "io/read/listing.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// Not the inode's number, which some network file systems make up anew, nor the time of its last change, which a
/// backup or a new link alters.
std::optional<std::array<Index, 3>> stamp_of(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::array<Index, 3>{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

InputWatch::InputWatch(std::span<const fs::path> files) : files_(files.size()) {
  for_each_file(std::ssize(files), [&](Index at) { files_[at] = {files[at].native(), stamp_of(files[at].native())}; });
}

void InputWatch::require_unchanged() const {
  for_each_file(std::ssize(files_), [&](Index at) {
    const auto& [file, stamp] = files_[at];
    if (stamp && stamp_of(file).value_or(*stamp) != *stamp) {
      reject("{} was changed while it was being read, so the result could mix two versions of it", file);
    }
  });
}

InputWatch watch_of(const Scan& scan, const ScanOptions& options) {
  const auto* angles = std::get_if<fs::path>(&options.angles);
  const std::array typed{options.geometry, options.shifts, angles != nullptr ? *angles : fs::path()};
  std::vector<fs::path> files = scan.files;
  std::erase_if(files, [&](const fs::path& file) {
    return extension_of(file) == ".par" || std::ranges::any_of(typed, [&](const fs::path& other) {
             std::error_code absent;
             return file.filename() == other.filename() && fs::equivalent(file, other, absent);
           });
  });
  return InputWatch(files);
}

}  // namespace raymill
