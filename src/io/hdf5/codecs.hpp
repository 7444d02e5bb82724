// Decoders for one stored chunk. None reads or writes beyond the spans that it is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/parcel.hpp"

namespace raymill::hdf5 {

using Stored = std::span<const std::byte>;
using Room = std::span<std::byte>;

/// The start of the room, or part of what was stored. Nothing if the chunk is damaged or does not fit.
using Decoded = std::optional<std::span<const std::byte>>;

std::size_t big_endian_number(Stored digits);

Decoded undo_gzip(Stored in, Room out);
Decoded undo_zstd(Stored in, Room out);
Decoded undo_blosc(Stored in, Room out);
Decoded undo_lz4(Stored in, Room out);
Decoded undo_fletcher32(Stored in, Room out);
Decoded undo_shuffle(Stored in, Room out, std::size_t value_bytes);

struct Bitshuffle {
  enum Packing : std::uint8_t { none = 0, lz4 = 2, zstd = 3 };  ///< As the filter's parameters number them.

  static constexpr std::size_t default_block_bytes = 8192;

  std::size_t value_bytes = 1;
  std::size_t block_values = 0;  ///< 0 for the default. A packed chunk states its own.
  Packing packing = none;
};

Decoded undo_bitshuffle(Stored in, Room out, const Bitshuffle& settings);

/// Adds the blocks of a bitshuffle-LZ4 chunk that hold the `wanted` bytes, which belong at `to`. False if a GPU cannot
/// decode them.
bool pack_bitshuffle(Stored in, const Range& wanted, int value_bytes, std::byte* to, Parcel& parcel);

}  // namespace raymill::hdf5
