#include "io/hdf5/codecs.hpp"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "io/hdf5/shuffles.hpp"

namespace raymill::hdf5 {
namespace {

/// The framing that the LZ4 and bitshuffle filters share, in big-endian numbers: the decoded size in 8 bytes, that of a
/// block in 4, and then each block after its stored size in 4.
struct Blocks {
  Stored rest;
  std::size_t total_bytes = take_number(8);
  std::size_t block_bytes = take_number(4);

  /// Empty if the chunk ends too soon.
  Stored take(std::size_t bytes) {
    const Stored all = std::exchange(rest, {});
    if (bytes > all.size()) return {};
    rest = all.subspan(bytes);
    return all.first(bytes);
  }

  std::size_t take_number(std::size_t bytes) { return big_endian_number(take(bytes)); }

  Stored next() { return take(take_number(4)); }
};

bool fill_from_lz4(Stored in, Room out) {
  if (in.empty() || std::max(in.size(), out.size()) > LZ4_MAX_INPUT_SIZE) return false;
  return LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
                             static_cast<int>(in.size()), static_cast<int>(out.size())) == std::ssize(out);
}

/// Calls `planes_of(bytes)` for each block in turn, which gives fewer if the chunk is damaged. The last few values fill
/// no byte of a plane, and are stored as they are.
template <class PlanesOf>
Decoded join_blocks(Blocks& blocks, Room out, std::size_t value_bytes, PlanesOf planes_of) {
  const std::size_t block_bytes = blocks.block_bytes > 0 ? blocks.block_bytes : Bitshuffle::default_block_bytes;
  if (blocks.total_bytes > out.size() || block_bytes % (8 * value_bytes) != 0) return std::nullopt;
  const std::size_t loose_bytes = blocks.total_bytes % (8 * value_bytes);
  const std::size_t shuffled_bytes = blocks.total_bytes - loose_bytes;
  for (std::size_t done = 0; done < shuffled_bytes; done += block_bytes) {
    const std::size_t bytes = std::min(block_bytes, shuffled_bytes - done);
    const Stored planes = planes_of(bytes);
    if (planes.size() != bytes) return std::nullopt;
    unshuffle_bits(planes, value_bytes, &out[done]);
  }
  const Stored loose = blocks.take(loose_bytes);
  if (loose.size() != loose_bytes) return std::nullopt;
  std::ranges::copy(loose, out.subspan(shuffled_bytes).begin());
  return out.first(blocks.total_bytes);
}

}  // namespace

std::size_t big_endian_number(Stored digits) {
  std::size_t number = 0;
  for (const std::byte digit : digits) number = number * 256 + std::to_integer<std::size_t>(digit);
  return number;
}

Decoded undo_gzip(Stored in, Room out) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  std::size_t size = 0;
  const libdeflate_result result =
      libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), out.data(), out.size(), &size);
  if (result != LIBDEFLATE_SUCCESS) return std::nullopt;
  return out.first(size);
}

Decoded undo_zstd(Stored in, Room out) {
  const std::size_t size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return out.first(size);
}

Decoded undo_blosc(Stored in, Room out) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(in.data(), in.size(), &size) != 0 || size > out.size()) return std::nullopt;
  if (std::cmp_not_equal(blosc_decompress_ctx(in.data(), out.data(), size, 1), size)) return std::nullopt;
  return out.first(size);
}

Decoded undo_lz4(Stored in, Room out) {
  Blocks blocks{in};
  if (blocks.total_bytes > out.size() || blocks.block_bytes == 0) return std::nullopt;
  for (std::size_t done = 0; done < blocks.total_bytes; done += blocks.block_bytes) {
    const Room block = out.subspan(done, std::min(blocks.block_bytes, blocks.total_bytes - done));
    const Stored stored = blocks.next();
    if (stored.size() == block.size()) {
      std::ranges::copy(stored, block.begin());  // It would have grown.
    } else if (!fill_from_lz4(stored, block)) {
      return std::nullopt;
    }
  }
  return out.first(blocks.total_bytes);
}

/// Fletcher's two sums of big-endian 16-bit words, modulo 65535, follow the data.
Decoded undo_fletcher32(Stored in, Room /*out*/) {
  constexpr std::size_t checksum_bytes = 4;
  constexpr std::uint64_t modulus = 65535;
  constexpr std::size_t block = std::size_t{1} << 20U;  // Short enough for the sums to fit 64 bits.
  if (in.size() < checksum_bytes) return std::nullopt;
  const std::size_t size = in.size() - checksum_bytes;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (std::size_t at = 0; at < size; at += 2) {
    sum += std::to_integer<std::uint64_t>(in[at]) * 256 + (at + 1 < size ? std::to_integer<unsigned>(in[at + 1]) : 0);
    sum_of_sums += sum;
    if (at % block == 0) {
      sum %= modulus;
      sum_of_sums %= modulus;
    }
  }
  std::array<std::uint16_t, 2> stored{};
  std::memcpy(stored.data(), &in[size], checksum_bytes);
  if (stored[0] % modulus != sum % modulus || stored[1] % modulus != sum_of_sums % modulus) return std::nullopt;
  return in.first(size);
}

Decoded undo_shuffle(Stored in, Room out, std::size_t value_bytes) {
  if (in.size() > out.size()) return std::nullopt;
  unshuffle_bytes(in, value_bytes, out.data());
  return out.first(in.size());
}

Decoded undo_bitshuffle(Stored in, Room out, const Bitshuffle& settings) {
  if (settings.packing == Bitshuffle::none) {
    Blocks blocks{in, in.size(), settings.block_values * settings.value_bytes};
    return join_blocks(blocks, out, settings.value_bytes, [&](std::size_t bytes) { return blocks.take(bytes); });
  }
  const bool is_zstd = settings.packing == Bitshuffle::zstd;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(is_zstd ? ZSTD_createDCtx() : nullptr, ZSTD_freeDCtx);
  if (is_zstd && !zstd) throw std::bad_alloc();
  Blocks blocks{in};
  std::vector<std::byte> planes;
  return join_blocks(blocks, out, settings.value_bytes, [&](std::size_t bytes) {
    planes.resize(bytes);
    const Stored stored = blocks.next();
    const bool is_whole =
        is_zstd ? ZSTD_decompressDCtx(zstd.get(), planes.data(), bytes, stored.data(), stored.size()) == bytes
                : fill_from_lz4(stored, planes);
    return is_whole ? Stored(planes) : Stored();
  });
}

bool pack_bitshuffle(Stored in, const Range& wanted, int value_bytes, std::byte* to, Parcel& parcel) {
  Blocks blocks{in};
  const auto block_bytes = Index(blocks.block_bytes > 0 ? blocks.block_bytes : Bitshuffle::default_block_bytes);
  const Index group_bytes = Index{8} * value_bytes;
  const Index shuffled_bytes = Index(blocks.total_bytes) / group_bytes * group_bytes;
  if (block_bytes > PackedBlock::most_bytes || block_bytes % group_bytes != 0 || wanted.end > shuffled_bytes)
    return false;
  for (Index start = 0; start < wanted.end; start += block_bytes) {
    const Stored stored = blocks.next();
    const Range part = intersect({start, start + block_bytes}, wanted);
    if (stored.empty() || stored.size() > PackedBlock::most_stored_bytes) return false;
    if (part.size() <= 0) continue;
    const PackedBlock block{.to = to + (part.begin - wanted.begin),
                            .first = int(part.begin - start),
                            .end = int(part.end - start),
                            .bytes = int(std::min(block_bytes, shuffled_bytes - start)),
                            .value_bytes = value_bytes};
    if (!parcel.add(block, stored)) return false;
  }
  return true;
}

}  // namespace raymill::hdf5
