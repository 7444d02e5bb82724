// The formats in which a volume can be written.
#pragma once

#include <memory>

#include "io/volume.hpp"
#include "io/write/volume_sink.hpp"

namespace raymill {

struct VolumeFormat {
  Destination (*destination)(const std::filesystem::path& path, const VolumeInfo& info);
  std::unique_ptr<VolumeSink> (*create)(Destination destination, const VolumeInfo& info, bool overwrite);
};

extern const VolumeFormat tiff_slices;
extern const VolumeFormat hdf5_volume;
extern const VolumeFormat npy_volume;
extern const VolumeFormat metaimage_volume;
extern const VolumeFormat tiff_stack;
extern const VolumeFormat edf_stack;
extern const VolumeFormat edf_slices;
extern const VolumeFormat vol_volume;
extern const VolumeFormat zarr_volume;

/// What precedes the pixels in each file of `tiff_slices`.
std::string tiff_slice_header(const VolumeInfo& info);

[[noreturn]] void reject_type(std::string_view format, DataType type);

std::array<double, 3> origin_of(const Grid& grid);

/// The unit vectors along which columns, slices and rows count, one after another.
std::array<double, 9> directions_of(const Grid& grid);

/// One line of ASCII, or nothing.
std::string provenance_json(const VolumeInfo& info);

/// The voxel size, unit, scale and provenance as an ASCII JSON object, for a file that holds an array of `shape`.
std::string metadata_json(const VolumeInfo& info, std::span<const Index> shape);

/// The same for the whole volume, without any `=`, for a header of `key = value` lines.
std::string metadata_value(const VolumeInfo& info);

}  // namespace raymill
