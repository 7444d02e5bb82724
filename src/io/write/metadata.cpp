#include <nlohmann/json.hpp>

#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

using Json = nlohmann::json;

std::string ascii_of(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace

std::array<double, 3> origin_of(const Grid& grid) { return {grid.origin.x, grid.origin.y, grid.origin.z}; }

std::array<double, 9> directions_of(const Grid& grid) {
  const auto [i, j, k] = grid.steps;
  const auto [a, b, c] = std::array{length(i), length(j), length(k)};
  return {i.x / a, i.y / a, i.z / a, j.x / b, j.y / b, j.z / b, k.x / c, k.y / c, k.z / c};
}

std::string provenance_json(const VolumeInfo& info) {
  return info.provenance.empty() ? "" : ascii_of(Json::parse(info.provenance));
}

std::string metadata_json(const VolumeInfo& info, std::span<const Index> shape) {
  // tifffile takes a JSON description that says "shape" anywhere to give the image's shape at its top.
  Json metadata{
      {"shape", std::vector(shape.begin(), shape.end())}, {"first_slice", info.first_slice}, {"units", info.unit}};
  if (info.voxel_size) metadata["voxel_size_mm"] = *info.voxel_size;
  if (info.grid) {
    metadata["origin_mm"] = origin_of(*info.grid);
    metadata["direction"] = directions_of(*info.grid);
  }
  if (info.range) metadata["range"] = {info.range->low, info.range->high};
  if (!info.provenance.empty()) metadata["provenance"] = Json::parse(info.provenance);
  return ascii_of(metadata);
}

std::string metadata_value(const VolumeInfo& info) {
  std::string text = metadata_json(info, info.shape);
  for (std::size_t at = 0; (at = text.find('=', at)) != std::string::npos;) text.replace(at, 1, "\\u003d");
  return text;
}

}  // namespace raymill
