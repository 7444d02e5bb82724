// The headers of TIFF files of grey images, each in one uncompressed strip.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "raymill/array.hpp"

namespace raymill {

struct TiffImage {
  Index rows = 0;
  Index columns = 0;
  DataType type = DataType::float32;
  std::optional<std::array<double, 2>> pixel_size;  ///< Millimetres between rows, and between columns.
  std::string description;                          ///< ASCII.
};

/// The pixels follow at once. BigTIFF where the file would pass 4 GB.
std::string tiff_header(const TiffImage& image);

/// BigTIFF. The pixels of all pages follow at once. Only the first page has the description, and the resolution is
/// in pixels a micrometre with no unit tag, as ImageJ writes it.
std::string tiff_stack_header(const TiffImage& image, Index pages);

/// The most that a page adds to a header, besides its description.
inline constexpr Index tiff_page_bytes = 512;

/// Whether a file that begins so has a header from `tiff_header`. 64 bytes are enough.
bool is_our_tiff(std::string_view start);

}  // namespace raymill
