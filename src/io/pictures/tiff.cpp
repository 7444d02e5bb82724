// As in OpenCV, libtiff's RGBA interface resolves palettes, inverted greys, inks and alpha.
#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.hpp"
#include "io/pictures/decoding.hpp"
#include "io/promises.hpp"
#include "io/read/images/tiff_file.hpp"

namespace raymill {

void decode_tiff(Decoding& decoding) {
  std::vector<std::byte> plain_tile;
  const Tiff tiff(decoding.file(), "rm");
  decoding.require_eight_bits(tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
  if (tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT) {
    reject("{} has signed values; HOG takes them from 0 to 255", decoding.name());
  }
  if (std::array<char, 1024> reason{}; TIFFRGBAImageOK(*tiff, reason.data()) == 0) {
    reject("{} is a kind of TIFF file that is not a picture: {}", decoding.name(), reason.data());
  }
  const Index width = tiff.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const Index height = tiff.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const bool is_grey = tiff.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_MINISBLACK &&
                       tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) <= 2;
  decoding.orientation = tiff.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
  // At worst the page is one strip, which is held both packed and unpacked.
  const Index working_bytes = sizeof(std::uint32_t) + 2 * tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  std::uint8_t* out = decoding.allocate(width, height, is_grey ? 1 : 3, working_bytes);

  if (TIFFIsTiled(*tiff) != 0) require_credible(TIFFTileSize(*tiff), tiff.file_bytes(), decoding.name());

  // libtiff 4.5 rounds its own buffer up to a kilobyte, and then refuses a plain tile for not filling it.
  if (TIFFIsTiled(*tiff) != 0 && tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) {
    plain_tile.resize(std::min<Index>(TIFFTileSize(*tiff), tiff.file_bytes()));
    tiff.require(TIFFReadBufferSetup(*tiff, plain_tile.data(), std::ssize(plain_tile)) != 0);
  }

  // Asked for the file's own orientation, libtiff flips nothing.
  const auto raster = std::make_unique_for_overwrite<std::uint32_t[]>(width * height);
  tiff.require(TIFFReadRGBAImageOriented(*tiff, width, height, raster.get(), decoding.orientation, 1) != 0);
  for (const std::uint32_t pixel : std::span(raster.get(), width * height)) {
    *out++ = TIFFGetB(pixel);
    if (is_grey) continue;
    *out++ = TIFFGetG(pixel);
    *out++ = TIFFGetR(pixel);
  }
}

}  // namespace raymill
