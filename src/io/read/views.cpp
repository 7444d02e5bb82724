#include "io/read/views.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "io/read/formats.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

bool is_selected(Index view, const Selection& selection) {
  const auto holds = [&](const Range& range) { return range.begin <= view && view < range.end; };
  return (!selection.projections || holds(*selection.projections)) && std::ranges::none_of(selection.excluded, holds);
}

bool is_missing(const fs::path& file) {
  std::error_code unreachable;
  return fs::status(file, unreachable).type() == fs::file_type::not_found;
}

/// What opening each file alone shows.
struct Survey {
  std::map<Index, std::string> faults;
  fs::path sound;  ///< A selected file, if any such opens.
  bool are_views = true;
};

Survey survey_of(const Paths& files, const ScanOptions& options) {
  Survey survey{.are_views = options.order != Order::sinograms};
  for (Index view = 0; view < std::ssize(files); ++view) {
    const fs::path& file = files[view];
    try {
      const StoredArray frames = read_frames({file}, options).projections;
      survey.are_views &= frames.rank == 2 || frames.source->shape()[0] == 1;
      if (survey.sound.empty() || is_selected(view, options.selection)) survey.sound = file;
    } catch (const InputError& error) {
      survey.faults[view] = is_missing(file) ? file.string() + " is missing from its series" : error.what();
    }
  }
  survey.are_views &= !survey.sound.empty();
  return survey;
}

/// As `--exclude` takes them.
std::string numbers_text(const std::map<Index, std::string>& faults) {
  std::string text;
  for (const auto& [view, fault] : faults) {
    if (!faults.contains(view - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", view);
    } else if (!faults.contains(view + 1)) {
      text += fmt::format(":{}", view + 1);
    }
  }
  return text;
}

FoundScan read_past_faults(const Paths& files, const ScanOptions& options) {
  const Survey survey = survey_of(files, options);
  for (const auto& [view, fault] : survey.faults) {
    if (!survey.are_views) reject("{}", fault);
    if (is_selected(view, options.selection))
      reject("{}; to go on without it, give --exclude {}", fault, numbers_text(survey.faults));
  }
  // A sound file holds the place of each that is left out, so that views keep their numbers and angles.
  Paths used = files;
  for (Index view = 0; survey.are_views && view < std::ssize(files); ++view) {
    if (!is_selected(view, options.selection)) used[view] = survey.sound;
  }
  FoundScan scan = read_frames(used, options);
  scan.projections.origin = fmt::format("{} to {}", files.front().string(), files.back().filename().string());
  std::ranges::remove_copy_if(files, std::back_inserter(scan.projections.files), is_missing);
  if (const auto gap = std::ranges::find_if(files, is_missing); gap != files.end()) {
    scan.warnings.push_back(fmt::format("{} is missing and left out; with the gaps, the angles are those of {} views",
                                        gap->string(), files.size()));
  }
  return scan;
}

}  // namespace

FoundScan read_views(const Paths& files, const ScanOptions& options) {
  try {
    return read_frames(files, options);
  } catch (const InputError&) {
    return read_past_faults(files, options);
  }
}

}  // namespace raymill
