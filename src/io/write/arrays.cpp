// Volumes as HDF5 and .npy arrays.
#include "io/dxchange_paths.hpp"
#include "io/hdf5/writer.hpp"
#include "io/npy.hpp"
#include "io/write/single_file.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

Destination hdf5_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  return file_destination(path, single_file_bytes(info));
}

FileLayout lay_out_hdf5(const Staging& staging, const VolumeInfo& info) {
  hdf5::Writer file(staging.file(), single_file_bytes(info));
  const RawLayout layout = file.add_array(dxchange::data, info.shape, info.type);
  file.set_attribute(dxchange::data, "axes", "z:y:x");
  file.set_attribute(dxchange::data, "units", info.unit);
  file.set_attribute(dxchange::data, "first_slice", info.first_slice);
  if (info.voxel_size) file.set_attribute(dxchange::data, "voxel_size_mm", *info.voxel_size);
  if (info.grid) {
    file.set_attribute(dxchange::data, "origin_mm", origin_of(*info.grid));
    file.set_attribute(dxchange::data, "direction", directions_of(*info.grid));
  }
  if (info.range) file.set_attribute(dxchange::data, "range", std::array{info.range->low, info.range->high});
  file.set_attribute(dxchange::data, "provenance", info.provenance);
  file.close();
  return {layout.offset};
}

Destination npy_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  Destination destination = file_destination(path, single_file_bytes(info));
  destination.files.push_back(path.filename().string() + ".json");
  return destination;
}

FileLayout lay_out_npy(const Staging& staging, const VolumeInfo& info) {
  const std::string header = npy_header(info.shape, info.type);
  write_file(staging.file(0), header);
  write_file(staging.file(1), metadata_json(info, info.shape) + '\n');
  return {std::ssize(header)};
}

}  // namespace

const VolumeFormat hdf5_volume{hdf5_destination, create_single_file<lay_out_hdf5>};
const VolumeFormat npy_volume{npy_destination, create_single_file<lay_out_npy>};

}  // namespace raymill
