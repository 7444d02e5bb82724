// Netpbm's formats: P1 to P3 are bits, greys and colours as text, and P4 to P6 the same as bytes.
#include <algorithm>
#include <cctype>
#include <limits>

#include "io/pictures/decoding.hpp"

namespace raymill {
namespace {

class PnmReader {
 public:
  explicit PnmReader(Decoding& decoding) : decoding_(decoding), stream_(decoding.stream()) {}

  int byte() {
    const int value = getc_unlocked(stream_);
    if (value == EOF) reject_unfinished();
    return value;
  }

  /// The first digit after any blanks and comments.
  int digit() {
    int letter = byte();
    for (bool in_comment = false; in_comment || letter == '#' || std::isspace(letter) != 0; letter = byte())
      in_comment = (in_comment || letter == '#') && letter != '\n' && letter != '\r';
    if (std::isdigit(letter) == 0) reject("{} is damaged: it has no number where one should be", decoding_.name());
    return letter - '0';
  }

  /// Takes the one character after it too, which is all that parts a header from binary pixels.
  Index number() {
    Index value = digit();
    for (int letter = 0; std::isdigit(letter = getc_unlocked(stream_)) != 0;) {
      value = 10 * value + letter - '0';
      if (value > std::numeric_limits<int>::max()) reject("{} is damaged: a number is too long", decoding_.name());
    }
    return value;
  }

  void read(std::span<std::uint8_t> values) {
    if (std::fread(values.data(), 1, values.size(), stream_) != values.size()) reject_unfinished();
  }

  /// A set bit is black, and each row starts a byte.
  void read_bits(std::span<std::uint8_t> values, Index width) {
    unsigned bits = 0;
    for (Index at = 0; at < std::ssize(values); ++at, bits <<= 1U) {
      if (at % width % 8 == 0) bits = byte();
      values[at] = (bits & 0x80U) != 0 ? 0 : 255;
    }
  }

 private:
  [[noreturn]] void reject_unfinished() const {
    reject("{} is cut off: it ends before its last pixel", decoding_.name());
  }

  const Decoding& decoding_;
  std::FILE* stream_;
};

}  // namespace

void decode_pnm(Decoding& decoding) {
  PnmReader reader(decoding);
  reader.byte();
  const int kind = reader.byte() - '0';
  const Index width = reader.number();
  const Index height = reader.number();
  const Index white = kind % 3 == 1 ? 1 : reader.number();
  if (white == 0) reject("{} is damaged: its greatest value is 0", decoding.name());
  decoding.require_eight_bits(white > 255 ? 16 : 8);
  const Index channels = kind % 3 == 0 ? 3 : 1;
  std::uint8_t* const pixels = decoding.allocate(width, height, channels);
  const std::span values(pixels, width * height * channels);

  // OpenCV stretches text to 255, but takes bytes as they are.
  if (kind == 1) {
    std::ranges::generate(values, [&] { return reader.digit() != 0 ? 0 : 255; });
  } else if (kind < 4) {
    std::ranges::generate(values, [&] { return std::min(reader.number(), white) * 255 / white; });
  } else if (kind == 4) {
    reader.read_bits(values, width);
  } else {
    reader.read(values);
  }
  for (std::size_t at = 0; channels == 3 && at < values.size(); at += 3) std::swap(values[at], values[at + 2]);
}

}  // namespace raymill
