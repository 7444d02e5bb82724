// Uncompressed arrays inside files: contiguous HDF5 data, plain chunks, .npy, TIFF strips.
#pragma once

#include <bit>
#include <memory>
#include <string_view>
#include <vector>

#include "core/source.hpp"
#include "io/file.hpp"

namespace raymill {

static_assert(std::endian::native == std::endian::little, "files are written in the machine's byte order");

/// Dense values, last axis fastest.
struct RawLayout {
  Shape shape{};
  DataType type = DataType::float32;
  Index offset = 0;  ///< Of the first value, in bytes.
  bool big_endian = false;
  Index frame_gap = 0;  ///< Bytes between the end of one frame and the start of the next.
};

/// Pixels start on a page in the files that we write, so that large writes fill whole pages.
inline constexpr Index page_bytes = 4096;

/// The size of a dense array. Refuses, in the name of `owner`, one that is empty or beyond any disk.
Index checked_bytes(const Shape& shape, DataType type, std::string_view owner);

void read_raw(const File& file, const RawLayout& layout, const Box& box, const Array& into);
void write_raw(const File& file, const RawLayout& layout, const Box& box, const ConstArray& from);

/// Reverses the bytes of each value.
void swap_bytes(const Array& array);

/// All the values of a small array.
std::vector<double> numbers_of(const Source& source);

/// Refuses a file that is too short.
std::shared_ptr<const Source> raw_source(File file, const RawLayout& layout);

}  // namespace raymill
