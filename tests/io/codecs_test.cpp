// The decoders against the filters' definitions. Files from hdf5plugin are read in tests/cli.
#include "io/hdf5/codecs.hpp"

#include <blosc.h>
#include <lz4.h>
#include <zstd.h>

#include <random>

#include "fixtures.hpp"

namespace raymill::test {
namespace {

using namespace hdf5;
using Decoder = std::function<Decoded(Stored, Room)>;

std::string noise(std::size_t bytes) {
  std::mt19937 random(bytes);
  std::string text(bytes, '\0');
  for (std::size_t at = 0; at < bytes; ++at) text[at] = static_cast<char>(at < bytes / 2 ? random() : random() % 2);
  return text;
}

std::string big_endian(std::size_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> 8U * bytes);
  return text;
}

std::string bit_planes(std::string_view values, std::size_t width) {
  const std::size_t count = values.size() / width;
  std::vector<std::uint8_t> planes(values.size());
  for (std::size_t bit = 0; bit < 8 * values.size(); ++bit) {
    const std::size_t place = bit % (8 * width) * count + bit / (8 * width);
    planes[place / 8] |= (static_cast<std::uint8_t>(values[bit / 8]) >> bit % 8 & 1U) << place % 8;
  }
  return {planes.begin(), planes.end()};
}

std::string as_lz4(const std::string& plain) {
  std::string stored(2 * plain.size() + 64, '\0');
  stored.resize(LZ4_compress_default(plain.data(), stored.data(), int(plain.size()), int(stored.size())));
  return stored;
}

std::string as_zstd(const std::string& plain) {
  std::string stored(ZSTD_compressBound(plain.size()), '\0');
  stored.resize(ZSTD_compress(stored.data(), stored.size(), plain.data(), plain.size(), 1));
  return stored;
}

std::string as_bitshuffle(const std::string& values, const Bitshuffle& settings) {
  const std::size_t block = settings.block_values * settings.value_bytes;
  const std::string shuffled = values.substr(0, values.size() - values.size() % (8 * settings.value_bytes));
  std::string stored = settings.packing == Bitshuffle::none ? "" : big_endian(values.size(), 8) + big_endian(block, 4);
  for (std::size_t at = 0; at < shuffled.size(); at += block) {
    std::string planes = bit_planes(shuffled.substr(at, block), settings.value_bytes);
    if (settings.packing != Bitshuffle::none) {
      planes = settings.packing == Bitshuffle::lz4 ? as_lz4(planes) : as_zstd(planes);
      stored += big_endian(planes.size(), 4);
    }
    stored += planes;
  }
  return stored + values.substr(shuffled.size());
}

/// Empty if it is refused. Checks that nothing is written beyond the room.
std::string decoded(const Decoder& undo, const std::string& stored, std::size_t room) {
  std::string out(room + 64, '#');
  const Decoded result = undo(std::as_bytes(std::span(stored)), std::as_writable_bytes(std::span(out)).first(room));
  EXPECT_EQ(out.substr(room), std::string(64, '#'));
  return result ? out.substr(0, result->size()) : "";
}

void check(const Decoder& undo, const std::string& stored, const std::string& values) {
  EXPECT_TRUE(decoded(undo, stored, values.size()) == values);
  EXPECT_TRUE(decoded(undo, stored, values.size() - 1).empty());
  for (const std::size_t kept : {std::size_t{1}, std::size_t{13}, stored.size() / 2, stored.size() - 1}) {
    EXPECT_LT(decoded(undo, stored.substr(0, kept), values.size()).size(), values.size());
  }
  for (std::size_t at = 0; at < 24; ++at) {
    std::string damaged = stored;
    damaged[at] = static_cast<char>(damaged[at] + 77);
    decoded(undo, damaged, values.size());
  }
}

TEST(Codecs, Bitshuffle) {
  for (const std::size_t width : {1, 2, 4, 8}) {
    for (const auto packing : {Bitshuffle::none, Bitshuffle::lz4, Bitshuffle::zstd}) {
      for (const std::size_t block : {8, 136, 4504}) {
        const std::string values = noise(5003 * width);
        const Bitshuffle settings{width, block, packing};
        check([&](Stored in, Room out) { return undo_bitshuffle(in, out, settings); }, as_bitshuffle(values, settings),
              values);
      }
    }
  }
}

TEST(Codecs, Lz4WithAPlainBlock) {
  const std::string values = noise(1999);
  const std::string second = as_lz4(values.substr(1000));
  check(undo_lz4,
        big_endian(1999, 8) + big_endian(1000, 4) + big_endian(1000, 4) + values.substr(0, 1000) +
            big_endian(second.size(), 4) + second,
        values);
}

TEST(Codecs, ZstdAndBlosc) {
  const std::string values = noise(5002);
  check(undo_zstd, as_zstd(values), values);
  std::string stored(values.size() + BLOSC_MAX_OVERHEAD, '\0');
  stored.resize(
      blosc_compress_ctx(5, BLOSC_SHUFFLE, 2, values.size(), values.data(), stored.data(), stored.size(), "lz4", 0, 1));
  check(undo_blosc, stored, values);
}

}  // namespace
}  // namespace raymill::test
