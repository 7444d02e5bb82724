#include "io/hdf5/filters.hpp"

#include <bit>

#include "core/fail.hpp"

namespace raymill::hdf5 {
namespace {

// As registered with the HDF Group.
constexpr H5Z_filter_t blosc_id = 32001;
constexpr H5Z_filter_t lz4_id = 32004;
constexpr H5Z_filter_t bitshuffle_id = 32008;
constexpr H5Z_filter_t zstd_id = 32015;

/// Those that a filter lacks are 0.
using Parameters = std::array<unsigned, 8>;

std::optional<Filter> bitshuffle_filter(const Parameters& parameters) {
  const unsigned value_bytes = parameters[2];
  if (!std::has_single_bit(value_bytes) || value_bytes > 8) return std::nullopt;
  constexpr std::array packings{std::pair{Bitshuffle::none, "bitshuffle"}, std::pair{Bitshuffle::lz4, "bitshuffle-LZ4"},
                                std::pair{Bitshuffle::zstd, "bitshuffle-zstd"}};
  for (const auto& [packing, name] : packings) {
    if (parameters[4] != packing) continue;
    const Bitshuffle settings{value_bytes, parameters[3], packing};
    return Filter{name, [settings](Stored in, Room out) { return undo_bitshuffle(in, out, settings); }, settings};
  }
  return std::nullopt;
}

std::optional<Filter> built_in(H5Z_filter_t id, const Parameters& parameters, std::size_t value_bytes) {
  switch (id) {
    case H5Z_FILTER_DEFLATE:
      return Filter{"gzip", undo_gzip};
    case H5Z_FILTER_SHUFFLE:
      return Filter{"shuffle", [value_bytes](Stored in, Room out) { return undo_shuffle(in, out, value_bytes); }};
    case H5Z_FILTER_FLETCHER32:
      return Filter{"fletcher32", undo_fletcher32};
    case blosc_id:
      return Filter{"Blosc", undo_blosc};
    case lz4_id:
      return Filter{"LZ4", undo_lz4};
    case zstd_id:
      return Filter{"zstd", undo_zstd};
    case bitshuffle_id:
      return bitshuffle_filter(parameters);
    default:
      return std::nullopt;
  }
}

Filter filter_at(const DataSet& set, unsigned index) {
  std::array<char, 64> name{};
  Parameters parameters{};
  std::size_t count = parameters.size();
  const H5Z_filter_t id = was_read(
      H5Pget_filter2(*set.properties, index, nullptr, &count, parameters.data(), name.size() - 1, name.data(), nullptr),
      set.name);
  if (std::optional<Filter> filter = built_in(id, parameters, bytes_of(set.values.type))) return *std::move(filter);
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
