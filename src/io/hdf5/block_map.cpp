#include "io/hdf5/block_map.hpp"

#include <algorithm>
#include <utility>

#include "io/hdf5/codecs.hpp"

namespace raymill::hdf5 {
namespace {

constexpr Index total_digits = 8;
constexpr Index length_digits = 4;
constexpr Index header_bytes = total_digits + length_digits;

/// What is read at once on the way to the first block that is wanted.
constexpr Index skip_bytes = Index{128} << 10;

/// Part of a file, after room for a chunk's header.
struct Window {
  const File& file;
  Range held;
  std::vector<std::byte> bytes = std::vector<std::byte>(header_bytes);

  void extend_to(Index end) {
    if (end <= held.end) return;
    bytes.resize(header_bytes + end - held.begin);
    file.read(held.end, std::span(bytes).subspan(header_bytes + held.size()));
    held.end = end;
  }

  void drop_before(Index begin) {
    bytes.erase(bytes.begin() + header_bytes, bytes.begin() + header_bytes + std::min(begin, held.end) - held.begin);
    held = {begin, std::max(begin, held.end)};
  }

  [[nodiscard]] std::size_t number_at(Index place, Index digits) const {
    return big_endian_number(std::span(bytes).subspan(header_bytes + place - held.begin, digits));
  }
};

}  // namespace

std::optional<Excerpt> BlockMap::excerpt(const Range& wanted) {
  std::array<std::byte, header_bytes> header{};
  if (stored_.size() < header_bytes) return std::nullopt;
  file_.read(stored_.begin, header);
  if (std::cmp_not_equal(big_endian_number(std::span(header).first(total_digits)), decoded_bytes_)) return std::nullopt;
  const auto stated = Index(big_endian_number(std::span(header).last(length_digits)));
  const Index block_bytes = stated > 0 ? stated : Index{Bitshuffle::default_block_bytes};

  // What follows the full blocks is not all in blocks, so it is taken whole.
  const Index full_blocks = decoded_bytes_ / block_bytes;
  const Range blocks{wanted.begin / block_bytes, std::min(ceil_div(wanted.end, block_bytes), full_blocks)};
  const bool takes_rest = wanted.end > full_blocks * block_bytes;

  const Index blocks_per_mark = full_blocks / marks + 1;
  Index mark = blocks.begin / blocks_per_mark;
  while (mark > 0 && starts_[mark] == 0) --mark;
  Index place = mark > 0 ? starts_[mark].load() : stored_.begin + header_bytes;
  const Index ample_block = stored_.size() / (full_blocks + 1) * 9 / 8 + length_digits;
  Window window{file_, {place, place}};
  for (Index block = mark * blocks_per_mark;; ++block) {
    if (place > stored_.end) return std::nullopt;
    if (block % blocks_per_mark == 0) starts_[block / blocks_per_mark] = place;
    const bool runs_out = place + length_digits > window.held.end;
    if (block == blocks.begin || (block < blocks.begin && runs_out)) window.drop_before(place);
    if (block == blocks.end) break;
    if (place + length_digits > stored_.end) return std::nullopt;
    if (runs_out) {
      const Index expected = (blocks.end - block) * ample_block;
      window.extend_to(
          std::min(place + (block < blocks.begin ? std::min(expected, skip_bytes) : expected), stored_.end));
    }
    place += length_digits + Index(window.number_at(place, length_digits));
  }
  window.extend_to(takes_rest ? stored_.end : place);

  const Range decoded{blocks.begin * block_bytes, takes_rest ? decoded_bytes_ : blocks.end * block_bytes};
  for (Index digit = 0; digit < total_digits; ++digit) {
    header[total_digits - 1 - digit] = std::byte(std::uint64_t(decoded.size()) >> std::uint64_t(8 * digit));
  }
  std::ranges::copy(header, window.bytes.begin());
  return Excerpt{std::move(window.bytes), decoded};
}

}  // namespace raymill::hdf5
