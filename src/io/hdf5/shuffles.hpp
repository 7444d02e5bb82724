// Undoes the reorderings that make values compress better. Values are 1, 2, 4 or 8 bytes wide.
#pragma once

#include <cstddef>
#include <span>

namespace raymill::hdf5 {

/// `planes` holds the first byte of every value, then the second, and so on. Bytes beyond the last value are copied.
void unshuffle_bytes(std::span<const std::byte> planes, std::size_t width, std::byte* values);

/// `planes` holds the lowest bit of every value, then the next, and so on. The count of values is a multiple of 8.
void unshuffle_bits(std::span<const std::byte> planes, std::size_t width, std::byte* values);

}  // namespace raymill::hdf5
