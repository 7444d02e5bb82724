#include "io/read/outputs.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// Empty if it cannot be read, which is for the file's reader to report.
std::string metadata_of(const fs::path& path) {
  try {
    return File::open(extension_of(path) == ".npy" ? fs::path(path.native() + ".json") : path).head(16384);
  } catch (const Error&) {
    return {};
  }
}

bool is_ours(std::string_view metadata) {
  return contains(metadata, R"("program":"raymill")") || contains(metadata, "RaymillFirstSlice");
}

bool is_output(const fs::path& path) { return is_ours(metadata_of(path)) && !is_simulated(path); }

}  // namespace

bool is_simulated(const fs::path& path) {
  const std::string text = metadata_of(path);
  const auto has_unit = [&](std::string_view unit) {
    return contains(text, fmt::format(R"("units":"{}")", unit)) || contains(text, fmt::format("Units = {}\n", unit));
  };
  return is_ours(text) && (has_unit("counts") || has_unit("line integrals"));
}

Paths without_outputs(const Paths& files) {
  std::map<std::string, Paths> alike;
  for (const fs::path& file : files) {
    std::string form = file.filename();
    std::ranges::replace_if(form, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
    alike[form].push_back(file);
  }
  Paths kept;
  for (auto& [form, group] : alike) {
    // The ends of a run of names speak for it, so that a scan's thousands of files are not opened twice.
    const auto [first, last] = std::ranges::minmax(group, {}, &fs::path::native);
    if (is_output(first) || is_output(last)) std::erase_if(group, is_output);
    std::ranges::move(group, std::back_inserter(kept));
  }
  return kept;
}

}  // namespace raymill
