// The header of a TIFF file of one grey image in one uncompressed strip.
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

/// Whether a file that begins so has a header from `tiff_header`. 64 bytes are enough.
bool is_our_tiff(std::string_view start);

}  // namespace raymill
