// Picks the quickest way to read a data set.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "io/hdf5/library.hpp"
#include "io/raw_array.hpp"
#include "io/stored_array.hpp"

namespace raymill::hdf5 {

/// How the chunks of a scan with four axes divide its lines of points.
struct ScanTiling {
  Index lines = 1;
  Index points = 1;
  Index tile_lines = 1;
  Index tile_points = 1;

  [[nodiscard]] Index across() const { return ceil_div(points, tile_points); }
  [[nodiscard]] Index tile_frames() const { return tile_lines * tile_points; }
  [[nodiscard]] Index stored_frames() const { return ceil_div(lines, tile_lines) * across() * tile_frames(); }
};

struct DataSet {
  Id id;
  Id properties;
  std::string name;
  File file;  ///< The one that holds it: behind an external link, not the one that was opened.
  Index file_bytes = 0;
  int rank = 3;
  RawLayout values;           ///< Shape, type and byte order.
  Shape chunk{1, 1, 1};       ///< If it is chunked.
  bool is_plain_type = true;  ///< If not, such as 12-bit integers, only HDF5 can convert the values.
  bool only_frames_grow = true;
  int depth = 0;                     ///< How many virtual data sets lead to it.
  std::optional<ScanTiling> tiling;  ///< With it, the shape and the chunk count the frames tile by tile.

  /// Other files that HDF5 reads the values from, with the size that each needs.
  std::map<std::filesystem::path, Index> other_files;

  /// The last `rank` of three indices, as HDF5 calls on this data set take them.
  [[nodiscard]] const hsize_t* axes(const Sizes& sizes) const { return sizes.data() + 3 - rank; }

  /// As HDF5 calls on this data set take it.
  [[nodiscard]] std::array<hsize_t, 4> corner_of_chunk(const Box& box) const;

  /// Call after HDF5 has read values: it gives zeros, and no error, beyond the end of a file that has shrunk, and for a
  /// virtual source that has gone.
  void require_whole_files() const;
};

/// Calls one of HDF5's functions that first say how long a name is, and then give it.
template <class Get>
std::string name_from(Get get, std::string_view owner) {
  std::string name(was_read(get(nullptr, 0), owner), '\0');
  was_read(get(name.data(), name.size() + 1), owner);
  return name;
}

/// All need a `Turn`.
DataSet describe_values(Id id, std::string name);  ///< Without the shape.
DataSet describe(Id id, std::string name);
StoredArray open_array(DataSet set);

}  // namespace raymill::hdf5
