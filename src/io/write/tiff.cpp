// A volume as a folder of TIFF slices, or as the pages of one BigTIFF file.
#include <fmt/core.h>

#include "io/write/single_file.hpp"
#include "io/write/slice_files.hpp"
#include "io/write/tiff_header.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

TiffImage image_of(const VolumeInfo& info) {
  TiffImage image{info.shape[1], info.shape[2], info.type};
  if (info.voxel_size) image.pixel_size = {(*info.voxel_size)[1], (*info.voxel_size)[2]};
  return image;
}

Destination slices_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  return with_slices(folder_destination(path, 0), info, {"slice_", 5, ".tif", is_our_tiff},
                     std::ssize(tiff_slice_header(info)));
}

std::unique_ptr<VolumeSink> create_tiff_slices(Destination destination, const VolumeInfo& info, bool overwrite) {
  return create_slices(std::move(destination), info, overwrite, tiff_slice_header(info));
}

/// TIFF has no tag for the distance between pages, so the description is in ImageJ's form.
std::string stack_header(const VolumeInfo& info) {
  TiffImage image = image_of(info);
  image.description = fmt::format("ImageJ=1.11a\nimages={0}\nslices={0}\n", info.shape[0]);
  if (info.voxel_size) image.description += fmt::format("unit=micron\nspacing={:.12g}\n", 1e3 * (*info.voxel_size)[0]);
  image.description += fmt::format("raymill={}\n", metadata_value(info));
  return tiff_stack_header(image, info.shape[0]);
}

Destination stack_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  return file_destination(path, single_file_bytes(info) + info.shape[0] * tiff_page_bytes);
}

FileLayout lay_out_stack(const Staging& staging, const VolumeInfo& info) {
  const std::string header = stack_header(info);
  write_file(staging.file(), header);
  return {std::ssize(header)};
}

}  // namespace

std::string tiff_slice_header(const VolumeInfo& info) {
  TiffImage image = image_of(info);
  image.description = metadata_json(info, std::span(info.shape).last(2));
  return tiff_header(image);
}

const VolumeFormat tiff_slices{slices_destination, create_tiff_slices};
const VolumeFormat tiff_stack{stack_destination, create_single_file<lay_out_stack>};

}  // namespace raymill
