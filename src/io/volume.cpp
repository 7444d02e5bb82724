#include "io/volume.hpp"

#include "core/fail.hpp"
#include "io/raw_array.hpp"
#include "io/words.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

const VolumeFormat& format_of(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension());
  if (lower_case((path / "").parent_path().extension()) == ".zarr") return zarr_volume;
  if (is_one_of(extension, {".h5", ".hdf5"})) return hdf5_volume;
  if (extension == ".npy") return npy_volume;
  if (is_one_of(extension, {".mha", ".mhd"})) return metaimage_volume;
  if (is_one_of(extension, {".tif", ".tiff"})) return tiff_stack;
  if (extension == ".edf") return path.stem().string().ends_with('#') ? edf_slices : edf_stack;
  if (extension == ".vol") return vol_volume;
  std::error_code absent;
  if (extension.empty() || std::filesystem::is_directory(path, absent)) return tiff_slices;
  reject(
      "cannot write {} files; name the output .h5, .npy, .tif, .zarr, .mha, .mhd, .edf or .vol, or \"{}/\" for a "
      "folder of TIFF slices",
      path.extension().string(), path.string());
}

VolumeInfo with_voxel_size(VolumeInfo info) {
  if (info.grid && !info.voxel_size) {
    const auto& [column, slice, row] = info.grid->steps;
    info.voxel_size = {length(slice), length(row), length(column)};
  }
  return info;
}

}  // namespace

Destination volume_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  constexpr std::array types{DataType::float32, DataType::float16, DataType::uint16, DataType::uint8};
  if (std::ranges::find(types, info.type) == types.end()) {
    reject("a volume can be float32, float16, uint16 or uint8, not {}", name_of(info.type));
  }
  checked_bytes(info.shape, info.type, "the volume");
  return format_of(path).destination(path, info);
}

void reject_type(std::string_view format, DataType type) {
  reject("{} cannot hold {}; give --type float32, or write .h5, .npy, .tif or .zarr", format, name_of(type));
}

void check_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite,
                  std::span<const std::filesystem::path> inputs) {
  check_destination(volume_destination(path, info), overwrite, inputs);
}

std::unique_ptr<Sink> create_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite) {
  return open_volume(path, info, overwrite, Entry::fresh);
}

std::unique_ptr<VolumeSink> open_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite,
                                        Entry entry) {
  const VolumeInfo sized = with_voxel_size(info);
  Destination destination = volume_destination(path, sized);
  destination.entry = entry;
  return format_of(path).create(std::move(destination), sized, overwrite);
}

std::vector<std::filesystem::path> files_at(const std::filesystem::path& output) {
  const Destination destination = volume_destination(output);
  std::vector<std::filesystem::path> files{destination.path};
  for (const std::string& name : destination.files) files.push_back(destination.folder() / name);
  for (const auto& old : files_to_replace(destination, true))
    std::ranges::move(paths_under(old), std::back_inserter(files));
  return files;
}

bool keeps_rtk_axes(const std::filesystem::path& output) {
  return is_one_of(lower_case(output.extension()), {".mha", ".mhd"});
}

Index room_for(const std::filesystem::path& output) { return room_at(volume_destination(output)); }

}  // namespace raymill
