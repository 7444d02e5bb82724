// The table of `--regions`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "raymill/hog.hpp"

namespace raymill {

struct RegionRow {
  ImageRegion region;  ///< Its `image` is a place in the table's `images`.
  double label = 0;
  Index line = 0;
};

struct RegionTable {
  std::vector<std::string> images;  ///< Each spelling in the `image` column, once. Empty without that column.
  std::vector<RegionRow> rows;      ///< At least one.
};

RegionTable read_regions(const std::filesystem::path& path, bool with_labels);

}  // namespace raymill
