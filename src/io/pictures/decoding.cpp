#include "io/pictures/decoding.hpp"

#include <fcntl.h>

#include <algorithm>

#include "io/promises.hpp"

namespace raymill {
namespace {

Picture blank(Index width, Index height, Index channels) {
  return {width, height, channels, std::make_unique_for_overwrite<std::uint8_t[]>(width * height * channels)};
}

}  // namespace

Decoding::Decoding(const std::filesystem::path& path, const Admission& admit)
    : file_(File::open(path)), admit_(admit) {}

std::FILE* Decoding::stream() {
  constexpr std::size_t buffer_bytes = 1 << 16;
  if (stream_) return stream_.get();
  posix_fadvise(file_.descriptor(), 0, 0, POSIX_FADV_SEQUENTIAL);
  stream_.reset(fdopen(fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0), "rb"));
  if (!stream_) fail("cannot read {}: {}", name(), last_error());
  buffer_ = std::make_unique_for_overwrite<char[]>(buffer_bytes);
  std::setvbuf(stream_.get(), buffer_.get(), _IOFBF, buffer_bytes);
  return stream_.get();
}

void Decoding::require_eight_bits(Index bits) const {
  if (bits <= 8) return;
  reject("{} has {} bits a value, and HOG takes 8; scale it to 8 bits as the model's images were scaled", name(), bits);
}

std::uint8_t* Decoding::allocate(Index width, Index height, Index channels, Index working_bytes) {
  if (std::min(width, height) < 1 || std::max(width, height) > limits::side ||
      width * height > limits::picture_pixels) {
    reject("{} is {}x{}; a picture has from 1 to {} pixels a side, and at most {} in all", name(), width, height,
           limits::side, limits::picture_pixels);
  }
  // Turning it upright takes a copy, and a PNG may say so only at its end.
  const Index bytes = width * height * (channels + std::max(channels, working_bytes));
  require_credible(bytes, file_.size(), name());
  if (admit_) admit_({width, height, channels}, bytes);
  picture_ = blank(width, height, channels);
  return picture_.pixels.get();
}

void Decoding::read_exif(std::string_view exif) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value = value << 8U | static_cast<std::uint8_t>(exif[at + (exif[0] == 'I' ? bytes - 1 - i : i)]);
    return value;
  };
  if (number(2, 2) != 42) return;
  const std::size_t directory = number(4, 4);
  for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + entry * entry_bytes;
    if (number(at, 2) == orientation_tag) orientation = static_cast<int>(number(at + 8, 2));
  }
}

Picture Decoding::take_upright() {
  if (orientation < 2 || orientation > 8) return std::move(picture_);
  const auto& [width, height, channels, pixels] = picture_;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const std::uint8_t* corner =
      &pixels[((from_bottom ? height - 1 : 0) * width + (from_right ? width - 1 : 0)) * channels];
  Index across = from_right ? -channels : channels;
  Index down = (from_bottom ? -width : width) * channels;
  Picture upright = blank(width, height, channels);
  if (orientation >= 5) {
    std::swap(across, down);
    std::swap(upright.width, upright.height);
  }
  std::uint8_t* out = upright.pixels.get();
  for (Index y = 0; y < upright.height; ++y) {
    for (Index x = 0; x < upright.width; ++x) out = std::copy_n(corner + y * down + x * across, channels, out);
  }
  return upright;
}

}  // namespace raymill
