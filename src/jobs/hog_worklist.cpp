#include "jobs/hog_worklist.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/fail.hpp"
#include "io/pictures/pictures.hpp"
#include "io/read/listing.hpp"
#include "io/read/spelling.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

fs::path with_slashes(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

/// Finds the file that a table's `image` cell means.
class ImageFinder {
 public:
  ImageFinder(const Paths& given, const fs::path& table) : has_given_(!given.empty()), folder_(table.parent_path()) {
    for (const fs::path& file : given) {
      if (!by_path_.emplace(normal(file), file).second) continue;
      by_name_.emplace(composed(file.filename()), file);
      if (file.has_extension()) by_name_.emplace(composed(file.stem()), file);
    }
  }

  [[nodiscard]] fs::path find(const std::string& cell) const {
    const fs::path name = with_slashes(cell);
    // As `score` wrote it, the name starts from the working folder rather than the table's.
    for (const fs::path& spelt : {folder_ / cell, folder_ / name, fs::path(cell)}) {
      fs::path path = as_on_disk(spelt);
      std::error_code absent;
      if (!has_given_ && fs::exists(path, absent)) return path;
      if (const auto found = by_path_.find(normal(path)); found != by_path_.end()) return found->second;
    }
    if (!has_given_)
      reject("there is no file {}; name the images or their folder before --regions{}", (folder_ / cell).string(),
             encoding_advice(cell));
    std::vector<fs::path> matches;
    for (auto [entry, end] = by_name_.equal_range(composed(name.filename())); entry != end; ++entry) {
      if (ends_alike(name, entry->second)) matches.push_back(entry->second);
    }
    const auto is_as_spelt = [&](const fs::path& file) { return file.filename() == name.filename(); };
    if (std::ranges::any_of(matches, is_as_spelt)) std::erase_if(matches, std::not_fn(is_as_spelt));
    if (matches.empty()) reject("the image \"{}\" is not one of those given{}", cell, encoding_advice(cell));
    if (matches.size() > 1)
      reject("\"{}\" may be {} or {}; write its path", cell, matches[0].string(), matches[1].string());
    return matches[0];
  }

  [[nodiscard]] fs::path normal(const fs::path& path) const { return (here_ / path).lexically_normal(); }

 private:
  /// `good/1.png` is not `bad/1.png`, though a table from another machine may start its paths elsewhere.
  [[nodiscard]] bool ends_alike(const fs::path& name, const fs::path& file) const {
    const fs::path folder = name.lexically_normal().parent_path().filename();
    return folder.empty() || composed(folder) == composed(normal(file).parent_path().filename());
  }

  bool has_given_;
  fs::path folder_;
  fs::path here_ = fs::current_path();
  std::map<std::string, fs::path> by_path_;
  std::multimap<std::string, fs::path> by_name_;
};

void add_row(Worklist& list, RegionRow row, Index image) {
  row.region.image = image;
  list.images[image].rows.push_back(std::ssize(list.rows));
  list.rows.push_back(row);
}

/// The list is empty, and takes the table's rows without a copy.
void add_named(Worklist& list, RegionTable table, const Paths& given) {
  const ImageFinder finder(given, list.table);
  std::set<std::string> used;
  list.rows = std::move(table.rows);
  for (Index at = 0; at < std::ssize(list.rows); ++at) {
    const RegionRow& row = list.rows[at];
    if (row.region.image == std::ssize(list.images)) {
      const std::string& name = table.images[row.region.image];
      try {
        list.images.push_back({finder.find(name), name});
      } catch (const InputError& error) {
        reject("{}, line {}: {}", list.table.string(), row.line, error.what());
      }
      used.insert(finder.normal(list.images.back().file));
    }
    list.images[row.region.image].rows.push_back(at);
  }
  std::ranges::copy_if(given, std::back_inserter(list.unused),
                       [&](const fs::path& file) { return !used.contains(finder.normal(file)); });
}

}  // namespace

void Worklist::add_whole(std::span<const fs::path> places, double label) {
  for (const fs::path& file : picture_files(places)) {
    images.push_back({file, file});
    add_row(*this, {.label = label}, std::ssize(images) - 1);
  }
}

void Worklist::add_table(const RegionInput& input, bool with_labels) {
  constexpr Index most_rows = 100'000'000;
  table = input.regions;
  RegionTable read = read_regions(table, with_labels);
  const Paths given = picture_files(input.images);
  if (!read.images.empty()) {
    if (input.same_regions)
      reject("--same-regions takes a table without an image column, but {} has one", table.string());
    return add_named(*this, std::move(read), given);
  }
  if (given.empty()) reject("no image is named, and {} has no column named image", table.string());
  if (given.size() > 1 && !input.same_regions) {
    reject("there are {} images, but {} has no column named image; add one, or give --same-regions", given.size(),
           table.string());
  }
  if (std::ssize(given) * std::ssize(read.rows) > most_rows) {
    reject("{} images of {} regions each pass the limit of {} regions", given.size(), read.rows.size(), most_rows);
  }
  rows.reserve(given.size() * read.rows.size());
  for (const fs::path& file : given) {
    images.push_back({file, file});
    for (const RegionRow& row : read.rows) add_row(*this, row, std::ssize(images) - 1);
  }
}

Worklist worklist_of(const RegionInput& input) {
  Worklist list;
  if (!input.regions.empty()) {
    list.add_table(input, false);
    return list;
  }
  if (input.same_regions) reject("--same-regions needs --regions");
  if (input.images.empty()) reject("no image is named");
  list.add_whole(input.images);
  return list;
}

}  // namespace raymill
