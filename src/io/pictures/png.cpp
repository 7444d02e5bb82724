// libpng's full interface, since its simple one corrects gamma and blends alpha, which OpenCV does not.
#include <png.h>

#include <new>

#include "io/pictures/decoding.hpp"

namespace raymill {
namespace {

struct PngReader {
  png_structp png = nullptr;
  png_infop info = nullptr;

  explicit PngReader(ErrorTrap& trap) {
    const auto on_error = [](png_structp failed, png_const_charp message) {
      static_cast<ErrorTrap*>(png_get_error_ptr(failed))->spring(message);
    };
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap, on_error, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct PngInput {
  std::FILE* stream;
  Index file_bytes;

  /// libpng takes the memory that a chunk states before it reads any of it.
  static void read(png_structp png, png_bytep into, std::size_t bytes) {
    const auto& input = *static_cast<const PngInput*>(png_get_io_ptr(png));
    if (std::fread(into, 1, bytes, input.stream) != bytes) png_error(png, "Read Error");
    if ((png_get_io_state(png) & PNG_IO_MASK_LOC) == PNG_IO_CHUNK_HDR && png_get_uint_32(into) > input.file_bytes) {
      png_error(png, "a chunk is longer than the file");
    }
  }
};

}  // namespace

void decode_png(Decoding& decoding) {
  ErrorTrap trap(decoding, "PNG");
  const PngReader reader(trap);
  png_structp png = reader.png;
  png_infop info = reader.info;
  if (info == nullptr) throw std::bad_alloc();
  PngInput input{decoding.stream(), decoding.file().size()};
  png_set_read_fn(png, &input, PngInput::read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // `allocate` has the limits, and names them.
  trap.run([&] { png_read_info(png, info); });
  decoding.require_eight_bits(png_get_bit_depth(png, info));

  const Index width = png_get_image_width(png, info);
  const Index height = png_get_image_height(png, info);
  const Index channels = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1;
  std::uint8_t* const pixels = decoding.allocate(width, height, channels);
  trap.run([&] {
    png_set_expand(png);
    png_set_strip_alpha(png);
    png_set_bgr(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (Index row = 0; row < passes * height; ++row)
      png_read_row(png, pixels + row % height * width * channels, nullptr);
    png_read_end(png, info);
  });

  png_uint_32 bytes = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &bytes, &exif) != 0) decoding.read_exif({reinterpret_cast<const char*>(exif), bytes});
}

}  // namespace raymill
