#include <nlohmann/json.hpp>

#include "io/write/volume_formats.hpp"

namespace raymill {

std::string metadata_json(const VolumeInfo& info, std::span<const Index> shape) {
  using Json = nlohmann::json;
  // tifffile takes a JSON description that says "shape" anywhere to give the image's shape at its top.
  Json metadata{
      {"shape", std::vector(shape.begin(), shape.end())}, {"first_slice", info.first_slice}, {"units", info.unit}};
  if (info.voxel_size) metadata["voxel_size_mm"] = *info.voxel_size;
  if (info.range) metadata["range"] = {info.range->low, info.range->high};
  if (!info.provenance.empty()) metadata["provenance"] = Json::parse(info.provenance);
  return metadata.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace raymill
