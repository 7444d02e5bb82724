#include "io/read/folder.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/read/esrf.hpp"
#include "io/read/formats.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::optional<Field> field_called(std::string_view word) {
  if (is_one_of(word, {"flat", "flats", "flatfield", "flatfields", "white", "whites", "bright", "brightfield", "ref",
                       "refs", "refhst", "ff", "ob", "openbeam", "io"})) {
    return Field::flats;
  }
  if (is_one_of(word, {"dark", "darks", "darkfield", "darkfields", "darkend", "darkhst", "df", "di"})) {
    return Field::darks;
  }
  return std::nullopt;
}

/// By the last word that says anything, so that `white_oak_0001` is no flat.
std::optional<Field> field_ending(const Words& words) {
  const auto last = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
    return !is_one_of(word, {"field", "fields", "image", "images", "img", "frame", "frames", "before", "after", "pre",
                             "post", "start", "end", "avg", "mean", "median"});
  });
  return last == words.rend() ? std::nullopt : field_called(*last);
}

/// By the last word that the projections' names lack, as in `flat_oak_0001` beside `tomo_oak_0001`.
std::optional<Field> field_among(Words words, const Words& projections) {
  for (const std::string& shared : projections) {
    if (const auto found = std::ranges::find(words, shared); found != words.end()) words.erase(found);
  }
  const auto last = std::find_if(words.rbegin(), words.rend(), field_called);
  return last == words.rend() ? std::nullopt : field_called(*last);
}

/// A pattern says which files are meant, and raw files may have any name.
std::vector<Series> image_series(const fs::path& place, Paths files, const ScanOptions& options) {
  if (!is_pattern(place) && !options.raw.frame) std::erase_if(files, std::not_fn(is_image));
  const auto* angles = std::get_if<fs::path>(&options.angles);
  for (const fs::path& other : {options.geometry, angles == nullptr ? fs::path() : *angles}) {
    if (other.empty()) continue;
    std::erase_if(files, [&, name = other.filename().string()](const fs::path& file) {
      std::error_code unreachable;
      return file.native().ends_with(name) && fs::equivalent(file, other, unreachable);
    });
  }
  return series_among(files);
}

std::string name_of(const Series& series) {
  const std::string first = series.files.front().path.filename();
  return series.files.size() == 1 ? first : fmt::format("{} and {} more", first, series.files.size() - 1);
}

/// Takes the longest series that is neither flats nor darks out of `all`.
std::optional<Series> take_projections(std::vector<Series>& all, const fs::path& place) {
  const auto longest = std::ranges::find_if(all, [](const Series& series) { return !field_ending(series.words); });
  if (longest == all.end()) return std::nullopt;
  Series projections = std::move(*longest);
  all.erase(longest);
  for (const Series& other : all) {
    if (field_among(other.words, projections.words) || 2 * other.files.size() <= projections.files.size()) continue;
    reject("{} holds more than one series: {}, and {}; name the file or a pattern in quotes, as in 'scan_*.tif'",
           place.string(), name_of(projections), name_of(other));
  }
  return projections;
}

/// Where the flats and darks are, or where they are not, the projections may have a folder of their own.
std::optional<Series> projections_below(const Listing& listing, const ScanOptions& options, std::vector<Series>& rest) {
  std::optional<Series> projections;
  for (const fs::path& folder : listing.folders) {
    if (field_ending(words_of(folder.filename()))) continue;
    std::vector<Series> all = image_series(folder, list(folder).files, options);
    std::optional<Series> found = take_projections(all, folder);
    if (!found || found->words == Words{"slice"}) continue;  // An earlier job's output.
    if (projections) {
      reject("both {} and {} hold frames; name one of them", projections->files[0].path.parent_path().string(),
             folder.string());
    }
    projections = std::move(found);
    std::ranges::move(all, std::back_inserter(rest));
  }
  return projections;
}

Paths files_of(Field field, const std::vector<Series>& all, const Words& projections) {
  Paths files;
  for (const Series& series : all) {
    if (field_among(series.words, projections) == field) std::ranges::copy(series.paths(), std::back_inserter(files));
  }
  return files;
}

void add_field(FoundScan& scan, Field field, Paths files, const Listing& listing, const ScanOptions& options) {
  Paths folders = files.empty() ? listing.folders : Paths();
  std::erase_if(folders, [&](const fs::path& folder) { return field_ending(words_of(folder.filename())) != field; });
  scan.ignores_fields |= !may_be_counts(options) && !(files.empty() && folders.empty());
  if (!wants(options, field)) return;
  for (const fs::path& folder : folders) {
    std::ranges::copy(field_files(folder, field, options), std::back_inserter(files));
  }
  if (files.empty()) return;
  scan.field(field).frames = open_field_files(files, field, options);
  scan.field(field).frames->origin += ", by name";
}

}  // namespace

FoundScan read_folder(const fs::path& place, const Listing& listing, const ScanOptions& options) {
  std::vector<Series> others = image_series(place, listing.files, options);
  std::optional<Series> projections = take_projections(others, place);
  if (!projections) projections = projections_below(listing, options, others);
  if (!projections && others.size() == 1) projections = std::move(std::exchange(others, {}).front());
  if (!projections) {
    reject("{} is a folder with no projections in TIFF, EDF, MetaImage or .npy files; name a file, or give --raw",
           place.string());
  }
  if (projections->extension == ".edf" && is_esrf_scan(listing, others)) {
    return read_esrf_scan(listing, *projections, others, options);
  }
  FoundScan scan = read_frames(in_frame_order(*projections), options);
  scan.format.origin = place.string();
  for (const Field field : {Field::flats, Field::darks}) {
    add_field(scan, field, files_of(field, others, projections->words), listing, options);
  }
  for (const Series& other : others) {
    if (!field_among(other.words, projections->words))
      scan.facts.push_back({"not used", name_of(other), place.string()});
  }
  return scan;
}

Paths field_files(const fs::path& place, Field field, const ScanOptions& options) {
  std::vector<Series> all = image_series(place, list(place).files, options);
  Paths files = is_pattern(place) ? Paths() : files_of(field, all, {});
  if (!files.empty()) return files;
  if (!is_pattern(place)) {
    const bool holds_scan =
        std::ranges::any_of(all, [](const Series& series) { return field_ending(series.words).has_value(); });
    if (holds_scan || all.empty())
      reject("{} holds no {}; name the file or a pattern", place.string(), word_for(field));
    std::erase_if(all,
                  [most = all.front().files.size()](const Series& series) { return 2 * series.files.size() <= most; });
  }
  for (const Series& series : all) std::ranges::copy(series.paths(), std::back_inserter(files));
  return files;
}

}  // namespace raymill
