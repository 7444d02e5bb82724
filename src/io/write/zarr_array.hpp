// One array of a Zarr store, version 2.
#pragma once

#include <filesystem>

#include "io/raw_array.hpp"

namespace raymill {

std::string zarr_type(DataType type);

/// `part` lies within one chunk, and has the whole array's indices.
std::filesystem::path zarr_chunk_file(const std::filesystem::path& folder, const Box& part, const Shape& chunk);
void read_zarr_chunk(const std::filesystem::path& file, const RawLayout& chunk, const Box& part, const Array& into);

/// Chunks are uncompressed, so any box can be written or read at once, from any thread, and nothing is held back.
class ZarrArray {
 public:
  /// Creates the folder and its `.zarray`.
  ZarrArray(std::filesystem::path folder, const Shape& shape, DataType type);

  static Shape chunk_for(const Shape& shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  void write(const Box& box, const ConstArray& from) const;
  void read(const Box& box, const Array& into) const;

  /// Throws if a chunk of these slices is missing or cut off.
  void require_chunks(const Range& slices) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const Box& chunk) const;
  void write_part(const Box& part, ConstArray from) const;

  std::filesystem::path folder_;
  Shape shape_;
  RawLayout chunk_;
};

}  // namespace raymill
