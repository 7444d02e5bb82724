// Photographs from files, as eight-bit pixels.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "raymill/hog.hpp"

namespace raymill {

struct Picture {
  Index width = 0;
  Index height = 0;
  Index channels = 1;                      ///< 1 for grey, 3 for BGR.
  std::unique_ptr<std::uint8_t[]> pixels;  ///< Rows without gaps, from the top.

  [[nodiscard]] ImageView view() const { return {pixels.get(), width, height, channels}; }
};

/// A PNG, JPEG, TIFF or PBM/PGM/PPM file, told by its content, with the pixels that `cv::imread` gives: turned upright,
/// without alpha, and of a TIFF the first page. A grey file keeps one channel.
/// Throws an `InputError` for a file that is damaged, has over 8 bits a value, or has over 2^30 pixels.
Picture read_picture(const std::filesystem::path& path);

}  // namespace raymill
