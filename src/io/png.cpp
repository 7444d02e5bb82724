#include "io/png.hpp"

#include <png.h>

#include <string>

#include "core/fail.hpp"
#include "raymill/hog.hpp"

namespace raymill {

std::string png_of(View3<const std::uint8_t> grey) {
  return png_of(ImageView{grey.data, grey.columns, grey.rows, 1, grey.row_stride});
}

std::string png_of(const ImageView& pixels) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(pixels.width),
                  .height = static_cast<png_uint_32>(pixels.height),
                  .format = pixels.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_BGR,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  const auto stride = static_cast<png_int_32>(pixels.row_stride);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data, stride, nullptr) == 0) {
    fail("cannot make a PNG of {}x{} pixels: {}", pixels.width, pixels.height, static_cast<const char*>(image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace raymill
