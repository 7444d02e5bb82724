// Which regions of which files a HOG job takes.
#pragma once

#include <span>

#include "io/read/regions.hpp"
#include "raymill/hog_jobs.hpp"

namespace raymill {

struct WorkImage {
  std::filesystem::path file;
  std::string name;         ///< As the table spells it, or else the path.
  std::vector<Index> rows;  ///< Its places in the list's rows, ascending.
};

struct Worklist {
  std::vector<WorkImage> images;
  /// In the order of the results. A region's `image` is a place in `images`. A row of line 0 is a whole image, whose
  /// size is filled in when it is read.
  std::vector<RegionRow> rows;
  std::filesystem::path table;
  std::vector<std::filesystem::path> unused;  ///< Images that were given, but are in no row.

  void add_whole(std::span<const std::filesystem::path> places, double label = 0);
  void add_table(const RegionInput& input, bool with_labels);  ///< Comes before any whole image.
};

/// Refuses input that names no image.
Worklist worklist_of(const RegionInput& input);

}  // namespace raymill
