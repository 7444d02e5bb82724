#include "io/read/listing.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>

#include "core/fail.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view digits = "0123456789";

std::vector<Index> numbers_in(std::string_view name) {
  std::vector<Index> numbers;
  for (std::size_t at = 0; (at = name.find_first_of(digits, at)) != std::string_view::npos;) {
    Index& number = numbers.emplace_back(std::numeric_limits<Index>::max());
    at = std::from_chars(name.data() + at, name.data() + name.size(), number).ptr - name.data();
  }
  return numbers;
}

/// The files as sorted by one of their numbers.
struct Ordering {
  std::vector<std::pair<Index, const fs::path*>> files;
  Index step = 1;       ///< The least; 0 if a number recurs.
  std::size_t gap = 0;  ///< The file after the first step that is longer, or after the one of 0; else 0.
};

Ordering ordered_by(const Series& series, std::size_t place) {
  Ordering order{.step = std::numeric_limits<Index>::max()};
  for (const NumberedFile& file : series.files) order.files.emplace_back(file.numbers[place], &file.path);
  std::ranges::sort(order.files);
  const auto step_to = [&](std::size_t at) { return order.files[at].first - order.files[at - 1].first; };
  for (std::size_t at = 1; at < order.files.size(); ++at) order.step = std::min(order.step, step_to(at));
  for (std::size_t at = order.files.size(); at-- > 1;) {
    if (order.step == 0 ? step_to(at) == 0 : step_to(at) > order.step) order.gap = at;
  }
  return order;
}

/// The name of the file with `number`, with `wanted` in as many digits.
fs::path renumbered(const fs::path& path, Index number, Index wanted) {
  std::string name = path.stem().string();
  const std::string old_number = std::to_string(number);
  const std::string new_number = std::to_string(wanted);
  std::size_t at = name.rfind(old_number);
  const std::size_t end = at + old_number.size();
  while (at > 0 && name[at - 1] == '0' && end - at < new_number.size()) --at;
  name.replace(at, end - at, new_number);
  return path.parent_path() / (name + path.extension().string());
}

[[noreturn]] void reject_order(const Ordering& order) {
  const auto& [number, before] = order.files[order.gap - 1];
  const std::string after = order.files[order.gap].second->filename().string();
  if (order.step == 0) {
    reject(
        "{} and {} have the same number, so the order of the frames is unclear; name one series, as in 'scan_a*.tif'",
        before->string(), after);
  }
  reject("{} is missing: the series goes from {} to {}", renumbered(*before, number, number + order.step).string(),
         before->filename().string(), after);
}

/// Whether the gaps are whole steps, and fewer than the files.
bool lacks_few(const Ordering& order) {
  const Index first = order.files.front().first;
  return order.step > 0 && (order.files.back().first - first) / order.step < 2 * std::ssize(order.files) &&
         std::ranges::all_of(order.files, [&](const auto& file) { return (file.first - first) % order.step == 0; });
}

Paths ordered_paths(const Series& series, bool names_gaps) {
  const std::size_t places = series.files.front().numbers.size();
  if (series.files.size() == 1) return series.paths();
  if (places == 0) {
    reject("{} and {} have no numbers to order them by", series.files[0].path.string(), series.files[1].path.string());
  }
  // Names may hold a time or an angle too. The frame number is the one that tells all files apart, in least steps.
  std::optional<Ordering> best;
  const auto rank = [](const Ordering& order) { return std::tuple(order.step == 0, order.gap != 0, order.step); };
  for (std::size_t place = places; place-- > 0;) {
    Ordering order = ordered_by(series, place);
    if (!best || rank(order) < rank(*best)) best = std::move(order);
  }
  if (best->gap != 0 && !(names_gaps && lacks_few(*best))) reject_order(*best);
  Paths paths;
  for (std::size_t at = 0; at < best->files.size(); ++at) {
    const auto& [number, path] = best->files[at];
    paths.push_back(*path);
    const Index next = at + 1 < best->files.size() ? best->files[at + 1].first : number;
    for (Index ahead = best->step; ahead < next - number; ahead += best->step) {
      paths.push_back(renumbered(*path, number, number + ahead));
    }
  }
  return paths;
}

}  // namespace

Paths Series::paths() const {
  Paths paths(files.size());
  std::ranges::transform(files, paths.begin(), &NumberedFile::path);
  return paths;
}

bool is_pattern(const fs::path& path) {
  std::error_code unreachable;
  return path.filename().native().find_first_of("*?") != std::string::npos && !fs::exists(path, unreachable);
}

bool names_many(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable) || is_pattern(path);
}

Listing list(const fs::path& place) {
  const bool matches = is_pattern(place);
  const fs::path folder = !matches ? place : place.has_parent_path() ? place.parent_path() : ".";
  const std::string pattern = place.filename();
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || (matches && fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) != 0)) continue;
    std::error_code dangling;  // Such a link counts as a file, so that opening it names it.
    if (!entry->is_directory(dangling)) {
      listing.files.push_back(entry->path());
    } else if (!matches) {
      listing.folders.push_back(entry->path());
    }
  }
  if (error) reject("cannot list {}: {}", folder.string(), error.message());
  if (matches && listing.files.empty()) reject("no file matches {}", place.string());
  std::ranges::sort(listing.folders);
  return listing;
}

std::string extension_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension());
  return extension == ".tiff" ? ".tif" : extension;
}

bool is_image(const fs::path& path) {
  return is_one_of(extension_of(path), {".tif", ".btf", ".tf8", ".edf", ".mha", ".mhd", ".npy"});
}

std::vector<std::string> words_of(const std::string& name) {
  return split(lower_case(name), "0123456789 _-+.,~()[]#=");
}

std::vector<Series> series_among(const Paths& files) {
  std::map<std::tuple<std::vector<std::string>, std::size_t, std::string>, std::vector<NumberedFile>> groups;
  for (const fs::path& path : files) {
    const std::string stem = path.stem();
    std::vector<Index> numbers = numbers_in(stem);
    groups[{words_of(stem), numbers.size(), extension_of(path)}].push_back({path, std::move(numbers)});
  }
  std::vector<Series> all;
  for (auto& [key, members] : groups) {
    std::ranges::sort(members, {}, [](const NumberedFile& file) { return std::tie(file.numbers, file.path.native()); });
    all.push_back({std::get<0>(key), std::get<2>(key), std::move(members)});
  }
  std::ranges::stable_sort(all, std::greater(), [](const Series& series) { return series.files.size(); });
  return all;
}

Paths in_frame_order(const Series& series) { return ordered_paths(series, false); }

Paths with_gaps_named(const Series& series) { return ordered_paths(series, true); }

}  // namespace raymill
