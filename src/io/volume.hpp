// Creates a volume in the format that its name asks for.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/cone_view.hpp"
#include "core/sink.hpp"
#include "raymill/recon.hpp"

namespace raymill {

struct VolumeInfo {
  Shape shape{};
  DataType type = DataType::float32;
  Index first_slice = 0;                            ///< Numbers the slice files.
  std::optional<std::array<double, 3>> voxel_size;  ///< Millimetres, in the order of `shape`. By default, the grid's.
  std::optional<Grid> grid;                         ///< Where a cone-beam volume lies.
  std::string unit;                                 ///< Of the values.
  std::optional<ValueRange> range;                  ///< What an integer type's least and greatest codes stand for.
  std::string provenance;                           ///< A JSON object: the version and the options used.
};

/// Throws if the volume could not be written there: an unknown format, a type that the format lacks, an output that
/// exists or is one of `inputs`, or too little room. Changes nothing.
void check_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite,
                  std::span<const std::filesystem::path> inputs);

/// `NAME####.edf` asks for numbered EDF slices, with a digit for each `#`. Writes to `PATH.partial`, under a lock,
/// until `finish`.
std::unique_ptr<Sink> create_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite);

/// The bytes free on the disk where `output` would go, with what an interrupted job left there. The greatest `Index`
/// if the disk does not say.
Index room_for(const std::filesystem::path& output);

/// The names that a volume takes whatever its size, and the files there now that it would replace.
std::vector<std::filesystem::path> files_at(const std::filesystem::path& output);

/// Whether the format stores a grid's axes as RTK does, rather than slice by slice.
bool keeps_rtk_axes(const std::filesystem::path& output);

struct StackInfo {
  Shape shape{};  ///< (view, row, column).
  DataType type = DataType::float32;
  std::array<double, 2> pitch{1, 1};  ///< Millimetres between columns, and between rows.
  std::array<double, 2> origin{};     ///< The centre of column 0 and of row 0 on the detector.
  std::string provenance;
};

/// Projections as `.mha` or `.mhd`, under the same rules as a volume.
std::unique_ptr<Sink> create_metaimage_stack(const std::filesystem::path& path, const StackInfo& stack, bool overwrite);

}  // namespace raymill
