#include "jobs/resume_terms.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "raymill/options.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// Any other option counts, so that a new one is safe until it is listed.
constexpr std::array<std::string_view, 10> harmless{"devices", "memory",  "device-memory", "scratch", "wait-for-gpu",
                                                    "resume",  "dry-run", "overwrite",     "preview", "output"};

std::string spelling_of(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); }

void add_file(Fields& identity, const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  identity["the input " + spelling_of(path)] =
      fmt::format("{} bytes modified at {}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string value_in(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found == fields.end() ? "absent" : found->second;
}

/// Every format has its metadata near one end of a file.
bool has_near_an_end(const fs::path& path, const std::string& text) {
  constexpr Index reach = Index{64} << 10;
  std::error_code unreachable;
  if (!fs::is_regular_file(path, unreachable)) return false;
  const File file = File::open(path);
  std::string end = file.head(reach);
  if (end.find(text) != std::string::npos) return true;
  file.read(file.size() - std::ssize(end), std::as_writable_bytes(std::span(end)));
  return end.find(text) != std::string::npos;
}

}  // namespace

std::string fingerprint_of(const Fields& identity, std::size_t files) {
  Fields given = identity;
  std::erase_if(given, [](const auto& field) { return field.first.starts_with(settled_mark); });
  return "job-" + checksum(text_of(given) + std::to_string(files));
}

bool is_made_by(const Fields& identity, const Destination& destination) {
  const std::vector<fs::path> files = files_to_replace(destination, true);
  const std::string fingerprint = fingerprint_of(identity, files.size());
  return std::ranges::any_of(files, [&](const fs::path& file) { return has_near_an_end(file, fingerprint); });
}

Fields identity_of(const Scan& scan, const ReconJob& job) {
  Fields identity{{"raymill's version", std::string(version())}, {"the unit", job.per_centimetre ? "1/cm" : "usual"}};
  ReconJob copy = job;
  for (const Option& option : options_of(copy)) {
    const std::optional<std::string> text = option.print();
    if (!text || std::ranges::count(harmless, option.name) > 0) continue;
    const fs::path* path = option.path();
    const bool names_file = path != nullptr && !path->empty();
    identity["--" + option.name] = names_file ? spelling_of(*path) : *text;
    if (names_file) add_file(identity, *path);
  }
  for (const fs::path& file : scan.files) add_file(identity, file);
  return identity;
}

std::string differences(const Fields& earlier, const Fields& now) {
  constexpr std::size_t most_named = 4;
  Fields both = earlier;
  both.insert(now.begin(), now.end());
  std::vector<std::string> changes;
  for (const auto& [key, ignored] : both) {
    if (key.starts_with(settled_mark) || value_in(earlier, key) == value_in(now, key)) continue;
    changes.push_back(fmt::format("{} was {} and is now {}", key, value_in(earlier, key), value_in(now, key)));
  }
  if (changes.size() > most_named) {
    changes[most_named - 1] = fmt::format("{} more differ", changes.size() - most_named + 1);
    changes.resize(most_named);
  }
  return fmt::to_string(fmt::join(changes, "; "));
}

}  // namespace raymill
