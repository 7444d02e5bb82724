#include "io/png.hpp"

#include <png.h>

#include <string>

#include "core/fail.hpp"
#include "io/write/staging.hpp"

namespace raymill {

void write_png(const std::filesystem::path& path, View3<const std::uint8_t> grey, bool overwrite) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(grey.columns),
                  .height = static_cast<png_uint_32>(grey.rows),
                  .format = PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  const auto stride = static_cast<png_int_32>(grey.row_stride);
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, grey.data, stride, nullptr) == 0) {
    fail("cannot write {}: {}", path.string(), static_cast<const char*>(image.message));
  }
  bytes.resize(size);
  Staging staging(file_destination(path, std::ssize(bytes)), overwrite);
  write_file(staging.file(), bytes);
  staging.publish();
}

}  // namespace raymill
