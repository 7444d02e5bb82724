#include "io/hdf5/filters.hpp"

#include <libdeflate.h>

#include <cstring>
#include <new>

#include "core/fail.hpp"

namespace raymill::hdf5 {
namespace {

constexpr std::size_t checksum_bytes = 4;

bool inflate(Decoding& chunk) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  const std::span<const std::byte> in = chunk.data.bytes();
  const std::span<std::byte> out = chunk.spare.resize(chunk.chunk_bytes + checksum_bytes);
  std::size_t size = 0;
  const libdeflate_result result =
      libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), out.data(), out.size(), &size);
  if (result != LIBDEFLATE_SUCCESS) return false;
  chunk.spare.resize(size);
  std::swap(chunk.data, chunk.spare);
  return true;
}

template <std::size_t Width>
void interleave(const std::byte* __restrict planes, std::size_t count, std::byte* __restrict values) {
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t byte = 0; byte < Width; ++byte) values[index * Width + byte] = planes[byte * count + index];
  }
}

bool unshuffle(Decoding& chunk) {
  if (chunk.value_bytes == 1) return true;
  const std::span<const std::byte> in = chunk.data.bytes();
  const std::span<std::byte> out = chunk.spare.resize(in.size());
  const std::size_t count = in.size() / chunk.value_bytes;
  if (chunk.value_bytes == 2) interleave<2>(in.data(), count, out.data());
  if (chunk.value_bytes == 4) interleave<4>(in.data(), count, out.data());
  if (chunk.value_bytes == 8) interleave<8>(in.data(), count, out.data());
  const std::size_t shuffled = count * chunk.value_bytes;
  std::ranges::copy(in.subspan(shuffled), out.subspan(shuffled).begin());
  std::swap(chunk.data, chunk.spare);
  return true;
}

/// Fletcher's two sums of big-endian 16-bit words, modulo 65535, follow the data.
bool strip_checksum(Decoding& chunk) {
  constexpr std::uint64_t modulus = 65535;
  constexpr std::size_t block = std::size_t{1} << 20U;  // Short enough for the sums to fit 64 bits.
  const std::span<const std::byte> in = chunk.data.bytes();
  if (in.size() < checksum_bytes) return false;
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
  chunk.data.resize(size);
  return stored[0] % modulus == sum % modulus && stored[1] % modulus == sum_of_sums % modulus;
}

Filter filter_at(const DataSet& set, unsigned index) {
  std::array<char, 64> name{};
  std::size_t parameters = 0;
  const H5Z_filter_t id = was_read(
      H5Pget_filter2(*set.properties, index, nullptr, &parameters, nullptr, name.size() - 1, name.data(), nullptr),
      set.name);
  if (id == H5Z_FILTER_DEFLATE) return {"gzip", inflate};
  if (id == H5Z_FILTER_SHUFFLE) return {"shuffle", unshuffle};
  if (id == H5Z_FILTER_FLETCHER32) return {"fletcher32", strip_checksum};
  if (H5Zfilter_avail(id) <= 0) {
    reject("{} needs HDF5 filter {} ({}); install its plugin and name its folder in HDF5_PLUGIN_PATH", set.name, id,
           name.data());
  }
  return {fmt::format("filter {}", id)};
}

}  // namespace

std::vector<Filter> filters_of(const DataSet& set) {
  std::vector<Filter> filters(was_read(H5Pget_nfilters(*set.properties), set.name));
  for (unsigned index = 0; index < filters.size(); ++index) filters[index] = filter_at(set, index);
  return filters;
}

}  // namespace raymill::hdf5
