// What no input may exceed. Each is well above real use; docs/reliability.md lists them.
#pragma once

#include "raymill/array.hpp"

namespace raymill::limits {

inline constexpr Index side = Index{1} << 20;            ///< Rows or columns of a frame or picture.
inline constexpr Index picture_pixels = Index{1} << 30;  ///< As in OpenCV.
inline constexpr Index frames = Index{1} << 25;          ///< Of any stack: twice a scan of 4096 x 4096 points.
inline constexpr Index views = Index{1} << 22;           ///< Of a CT scan.
inline constexpr Index files = Index{1} << 20;           ///< That a header or settings file may name.
inline constexpr Index grid_side = 65535;                ///< Voxels of a cone beam's volume.

inline constexpr Index header_bytes = 1'000'000;  ///< Also of settings and config files.
inline constexpr Index text_bytes = 64'000'000;   ///< Of angles, shifts and other lists.
inline constexpr Index geometry_bytes = 256'000'000;
inline constexpr Index table_bytes = 1'000'000'000;   ///< Of regions and results.
inline constexpr Index block_bytes = Index{1} << 32;  ///< Of a strip or tile, decoded. HDF5 holds chunks to the same.

/// Values may be this many times the size of their files, which is twice what zstd makes of zeros.
inline constexpr Index expansion = Index{1} << 16;
inline constexpr Index always_expanded = 256'000'000;

inline constexpr int nesting = 32;             ///< Of XML, YAML and JSON, and of TOML's keys.
inline constexpr Index json_objects = 10'000;  ///< In a volume's metadata.
inline constexpr int hdf5_depth = 8;           ///< Of virtual data sets, and of the groups that are searched.
inline constexpr Index hdf5_objects = 10'000;  ///< That are searched for a data set without a name.

inline constexpr Index model_bytes = 8'000'000'000;
inline constexpr Index model_expansion = 100;  ///< Under gzip, which leaves about 40% of a real one.
inline constexpr Index model_always_expanded = 16'000'000;
inline constexpr Index model_length = Index{1} << 28;  ///< Values of a support vector.
inline constexpr Index model_classes = 1000;

}  // namespace raymill::limits
