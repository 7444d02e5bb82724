// Plain loops, which the compiler vectorises for each of Highway's instruction sets.
#include "io/hdf5/shuffles.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/hdf5/shuffles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::hdf5::HWY_NAMESPACE {
namespace {

using Word = std::uint64_t;

/// The values that are transposed at a time, within the first-level cache.
constexpr std::size_t run = 2048;

template <std::size_t Width>
void interleave(const std::byte* __restrict planes, std::size_t stride, std::size_t count,
                std::byte* __restrict values) {
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t byte = 0; byte < Width; ++byte) values[index * Width + byte] = planes[byte * stride + index];
  }
}

void join_planes(const std::byte* planes, std::size_t stride, std::size_t count, std::size_t width, std::byte* values) {
  if (width == 1) std::memcpy(values, planes, count);
  if (width == 2) interleave<2>(planes, stride, count, values);
  if (width == 4) interleave<4>(planes, stride, count, values);
  if (width == 8) interleave<8>(planes, stride, count, values);
}

/// Exchanges the bits under `mask` with those `shift` places higher.
HWY_INLINE Word exchanged(Word word, Word mask, unsigned shift) {
  const Word differences = (word ^ word >> shift) & mask;
  return word ^ differences ^ differences << shift;
}

/// Each word is a square of 8 x 8 bits, mirrored in blocks of 1, 2 and 4.
void transpose_squares(Word* words, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    words[index] = exchanged(exchanged(exchanged(words[index], 0x00AA00AA00AA00AA, 7), 0x0000CCCC0000CCCC, 14),
                             0x00000000F0F0F0F0, 28);
  }
}

void join_bit_planes(const std::byte* planes, std::size_t count, std::size_t width, std::byte* values) {
  HWY_ALIGN_MAX std::array<Word, run> words;  // A byte plane of one run for each byte of a value.
  auto* const bytes = reinterpret_cast<std::byte*>(words.data());
  for (std::size_t first = 0; first < count; first += run) {
    const std::size_t length = std::min(run, count - first);
    for (std::size_t byte = 0; byte < width; ++byte) {
      interleave<8>(planes + byte * count + first / 8, count / 8, length / 8, bytes + byte * length);
    }
    transpose_squares(words.data(), width * length / 8);
    join_planes(bytes, length, length, width, values + first * width);
  }
}

}  // namespace
}  // namespace raymill::hdf5::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::hdf5 {

HWY_EXPORT(join_planes);
HWY_EXPORT(join_bit_planes);

void unshuffle_bytes(std::span<const std::byte> planes, std::size_t width, std::byte* values) {
  const std::size_t count = planes.size() / width;
  HWY_DYNAMIC_DISPATCH(join_planes)(planes.data(), count, count, width, values);
  std::ranges::copy(planes.subspan(count * width), values + count * width);
}

void unshuffle_bits(std::span<const std::byte> planes, std::size_t width, std::byte* values) {
  HWY_DYNAMIC_DISPATCH(join_bit_planes)(planes.data(), planes.size() / width, width, values);
}

}  // namespace raymill::hdf5
#endif
