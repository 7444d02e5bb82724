#include "io/read/folder.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/read/esrf.hpp"
#include "io/read/formats.hpp"
#include "io/read/outputs.hpp"
#include "io/read/views.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::optional<Field> field_called(std::string_view word) {
  if (is_one_of(word, {"flat",        "flats", "flatfield", "flatfields", "white",     "whites",     "bright",
                       "brightfield", "ref",   "refs",      "refhst",     "ff",        "ob",         "openbeam",
                       "io",          "flt",   "flatframe", "flatframes", "flatimage", "flatimages", "whitefield"})) {
    return Field::flats;
  }
  if (is_one_of(word, {"dark", "darks", "darkfield", "darkfields", "darkend", "darkhst", "df", "di", "drk",
                       "darkcurrent", "darkcurrents", "darkframe", "darkframes", "darkimage", "darkimages"})) {
    return Field::darks;
  }
  return std::nullopt;
}

/// By the last word that says anything, so that `white_oak_0001` is no flat.
std::optional<Field> field_ending(const Words& words) {
  const auto last = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
    return !is_one_of(word, {"field", "fields", "image", "images", "img", "frame", "frames", "before", "after", "pre",
                             "post", "start", "end", "avg", "mean", "median", "current", "currents"});
  });
  return last == words.rend() ? std::nullopt : field_called(*last);
}

Words without(Words words, const Words& projections) {
  for (const std::string& shared : projections) {
    if (const auto found = std::ranges::find(words, shared); found != words.end()) words.erase(found);
  }
  return words;
}

/// By the last word that the projections' names lack, as in `flat_oak_0001` beside `tomo_oak_0001`.
std::optional<Field> field_among(const Words& all, const Words& projections) {
  const Words words = without(all, projections);
  const auto last = std::find_if(words.rbegin(), words.rend(), field_called);
  return last == words.rend() ? std::nullopt : field_called(*last);
}

void require_one_field(const Words& words, const fs::path& path) {
  const auto says = [&](Field field) { return std::ranges::count(words, std::optional(field), field_called) > 0; };
  if (says(Field::flats) && says(Field::darks)) {
    reject("{} is named as both a flat and a dark; give --flats and --darks, each a file or a pattern in quotes",
           path.string());
  }
}

/// A pattern says which files are meant, and raw files may have any name.
Paths image_files(const fs::path& place, Paths files, const ScanOptions& options) {
  if (!is_pattern(place) && !options.raw.frame) std::erase_if(files, std::not_fn(is_image));
  const auto* angles = std::get_if<fs::path>(&options.angles);
  for (const fs::path& other : {options.geometry, angles == nullptr ? fs::path() : *angles}) {
    if (other.empty()) continue;
    std::erase_if(files, [&, name = other.filename().string()](const fs::path& file) {
      std::error_code unreachable;
      return file.native().ends_with(name) && fs::equivalent(file, other, unreachable);
    });
  }
  return files;
}

std::vector<Series> image_series(const fs::path& place, const Paths& files, const ScanOptions& options) {
  return series_among(without_outputs(image_files(place, files, options)));
}

fs::path folder_of(const Series& series) { return series.files.front().path.parent_path(); }

std::string name_of(const Series& series, const fs::path& place) {
  const fs::path& path = series.files.front().path;
  const std::string first = is_pattern(place) ? path.filename() : path.lexically_relative(place);
  return series.files.size() == 1 ? first : fmt::format("{} and {} more", first, series.files.size() - 1);
}

/// Whether `--flats` or `--darks` names it.
bool is_given(const Series& series, const ScanOptions& options) {
  const fs::path& first = series.files.front().path;
  return std::ranges::any_of(std::array{options.flats, options.darks}, [&](const fs::path& named) {
    return std::ranges::any_of(names_many(named) ? list(named).files : Paths{named}, [&](const fs::path& file) {
      std::error_code unreachable;
      return file.filename() == first.filename() && fs::equivalent(file, first, unreachable);
    });
  });
}

/// Other programs' slices often outnumber the views, and only their names give them away.
bool names_slices(const Words& words) {
  return !words.empty() &&
         is_one_of(words.back(), {"slice", "slices", "rec", "recon", "reco", "reconstruction", "zarr"});
}

/// Of the subfolders that are not those of flats, darks or slices.
std::vector<Series> series_below(const Listing& listing, const ScanOptions& options) {
  std::vector<Series> all;
  for (const fs::path& folder : listing.folders) {
    const Words words = words_of(folder.filename());
    std::error_code forbidden;  // As `lost+found` is.
    if (field_ending(words) || names_slices(words) || fs::is_empty(folder, forbidden) || forbidden) continue;
    std::ranges::move(image_series(folder, list(folder).files, options), std::back_inserter(all));
  }
  std::erase_if(all,
                [](const Series& series) { return names_slices(series.words) && !is_simulated(series.files[0].path); });
  return all;
}

struct Sorted {
  Series projections;
  std::vector<Series> beside;     ///< At the top, or in the projections' folder. Flats and darks are among these.
  std::vector<Series> elsewhere;  ///< In other subfolders.
};

/// The projections are the longest series that is neither flats nor darks.
Sorted sort_series(const fs::path& place, const Listing& listing, const ScanOptions& options) {
  std::vector<Series> all = image_series(place, listing.files, options);
  const fs::path top = all.empty() ? place : folder_of(all.front());
  std::ranges::move(series_below(listing, options), std::back_inserter(all));
  if (all.empty()) all = series_among(image_files(place, listing.files, options));  // Nothing but raymill's output.
  std::ranges::stable_sort(all, std::greater(), [](const Series& series) { return series.files.size(); });
  auto longest = std::ranges::find_if(all, [](const Series& series) { return !field_ending(series.words); });
  if (all.size() == 1) longest = all.begin();
  if (longest == all.end()) {
    reject("{} is a folder with no projections in TIFF, EDF, MetaImage or .npy files; name a file, or give --raw",
           place.string());
  }
  Sorted sorted{std::move(*longest)};
  all.erase(longest);
  const Series& projections = sorted.projections;
  for (Series& other : all) {
    if (2 * other.files.size() > projections.files.size() && !field_among(other.words, projections.words) &&
        !is_given(other, options)) {
      reject("{} holds more than one series: {}, and {}; name the file or a pattern in quotes, as in 'scan_*.tif'",
             place.string(), name_of(projections, place), name_of(other, place));
    }
    const bool is_beside = folder_of(other) == top || folder_of(other) == folder_of(projections);
    (is_beside ? sorted.beside : sorted.elsewhere).push_back(std::move(other));
  }
  return sorted;
}

bool has_size_of(const StoredArray& projections, const Series& series, const ScanOptions& options) {
  try {
    const Shape shape = open_field_files({series.files.front().path}, Field::darks, options).source->shape();
    return shape[1] == projections.source->shape()[1] && shape[2] == projections.source->shape()[2];
  } catch (const InputError&) {
    return false;
  }
}

void note_unused(FoundScan& scan, Sorted sorted, const fs::path& place, const ScanOptions& options) {
  std::erase_if(sorted.beside,
                [&](const Series& series) { return field_among(series.words, sorted.projections.words).has_value(); });
  std::ranges::move(sorted.elsewhere, std::back_inserter(sorted.beside));
  bool may_be_darks = wants(options, Field::darks) && !scan.darks.frames;
  for (const Series& series : sorted.beside) {
    if (is_given(series, options)) continue;
    scan.facts.push_back({"not used", name_of(series, place), place.string()});
    if (!may_be_darks || !has_size_of(scan.projections, series, options)) continue;
    scan.warnings.push_back(fmt::format(
        "there are no darks, and frames of the projections' size are not used: {}; if they are darks, give --darks",
        name_of(series, place)));
    may_be_darks = false;
  }
}

void require_clear_names(const Sorted& sorted, const Listing& listing) {
  const Words& shared = sorted.projections.words;
  for (const Series& series : sorted.beside) require_one_field(without(series.words, shared), series.files[0].path);
  for (const fs::path& folder : listing.folders) {
    const Words words = words_of(folder.filename());
    if (field_ending(words)) require_one_field(without(words, shared), folder);
  }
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
  const Sorted sorted = sort_series(place, listing, options);
  const Series& projections = sorted.projections;
  if (projections.extension == ".edf" && is_esrf_scan(listing, sorted.beside)) {
    return read_esrf_scan(listing, projections, sorted.beside, options);
  }
  if (wants(options, Field::flats) || wants(options, Field::darks)) require_clear_names(sorted, listing);
  FoundScan scan = read_views(with_gaps_named(projections), options);
  scan.format.origin = place.string();
  for (const Field field : {Field::flats, Field::darks}) {
    add_field(scan, field, files_of(field, sorted.beside, projections.words), listing, options);
  }
  note_unused(scan, sorted, place, options);
  return scan;
}

Paths field_files(const fs::path& place, Field field, const ScanOptions& options) {
  std::vector<Series> all = image_series(place, list(place).files, options);
  if (!is_pattern(place)) {
    for (const Series& series : all) require_one_field(series.words, series.files[0].path);
  }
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
