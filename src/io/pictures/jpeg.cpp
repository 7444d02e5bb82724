#include <array>
#include <cstdio>  // jpeglib.h needs it first.
#include <vector>

#include "io/pictures/decoding.hpp"

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace raymill {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr std::string_view exif_start{"Exif\0\0", 6};

void on_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  static_cast<ErrorTrap*>(jpeg->client_data)->spring(message.data());
}

/// libjpeg only warns where it makes up lost pixels. The warnings let through are quirks of cameras, and lose none.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool is_quirk = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                        code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !is_quirk) on_error(jpeg);
}

/// Adobe stores inks inverted. The rounding is OpenCV's.
void inks_to_bgr(std::span<const std::uint8_t> inks, std::uint8_t* bgr) {
  for (std::size_t at = 0; at < inks.size(); at += 4) {
    const int black = inks[at + 3];
    for (const int ink : {2, 1, 0}) *bgr++ = black - (255 - inks[at + ink]) * black / 256;
  }
}

}  // namespace

void decode_jpeg(Decoding& decoding) {
  ErrorTrap trap(decoding, "JPEG");
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &trap};
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(&jpeg,
                                                                                          jpeg_destroy_decompress);
  std::FILE* const stream = decoding.stream();
  trap.run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_stdio_src(&jpeg, stream);
    jpeg_save_markers(&jpeg, exif_marker, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
  });
  decoding.require_eight_bits(jpeg.data_precision);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (!data.starts_with(exif_start)) continue;
    decoding.read_exif(data.substr(exif_start.size()));
    break;
  }

  const bool has_inks = jpeg.num_components == 4;
  const Index width = jpeg.image_width;
  const Index channels = jpeg.num_components == 1 ? 1 : 3;
  jpeg.out_color_space = has_inks ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
  const Index coefficient_bytes = jpeg_has_multiple_scans(&jpeg) != 0 ? jpeg.num_components * sizeof(JCOEF) : 0;
  std::uint8_t* const pixels = decoding.allocate(width, jpeg.image_height, channels, coefficient_bytes);
  std::vector<std::uint8_t> inks(has_inks ? 4 * width : 0);
  trap.run([&] {
    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height) {
      std::uint8_t* const row = pixels + jpeg.output_scanline * width * channels;
      JSAMPROW into = has_inks ? inks.data() : row;
      jpeg_read_scanlines(&jpeg, &into, 1);
      inks_to_bgr(inks, row);
    }
  });
}

}  // namespace raymill
