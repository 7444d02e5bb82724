#include "io/png.hpp"

#include <png.h>
#include <zlib.h>

#include <csetjmp>
#include <string>

#include "core/fail.hpp"
#include "raymill/hog.hpp"

namespace raymill {
namespace {

struct PngWriter {
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp failed, png_const_charp) { png_longjmp(failed, 1); },
      [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);

  PngWriter() = default;
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }
};

}  // namespace

std::string png_of(View3<const std::uint8_t> grey) {
  return png_of(ImageView{grey.data, grey.columns, grey.rows, 1, grey.row_stride});
}

/// Differences along rows, in runs, pack detector images as well as the simple interface's quickest setting does, in
/// 40% of its time.
std::string png_of(const ImageView& pixels) {
  std::string bytes;
  bytes.reserve((pixels.width * pixels.channels + 1) * pixels.height * 9 / 8 + 1024);  // No exception may cross libpng.
  const auto append = [](png_structp png, png_bytep data, std::size_t size) {
    std::string& file = *static_cast<std::string*>(png_get_io_ptr(png));
    if (size > file.capacity() - file.size()) png_error(png, "too long");
    file.append(reinterpret_cast<const char*>(data), size);
  };
  const PngWriter writer;
  png_structp png = writer.png;
  if (writer.info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    fail("cannot make a PNG of {}x{} pixels", pixels.width, pixels.height);
  }
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, writer.info, png_uint_32(pixels.width), png_uint_32(pixels.height), 8,
               pixels.channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, writer.info);
  png_set_bgr(png);
  for (Index row = 0; row < pixels.height; ++row) png_write_row(png, pixels.data + row * pixels.row_stride);
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace raymill
