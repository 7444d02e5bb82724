// Creates a volume in the format that its name asks for.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/cone_view.hpp"
#include "core/sink.hpp"
#include "raymill/recon.hpp"

namespace raymill {

struct VolumeInfo {
  Shape shape{};
  DataType type = DataType::float32;
  Index first_slice = 0;                            ///< Numbers the slice files.
  std::optional<std::array<double, 3>> voxel_size;  ///< Millimetres, in the order of `shape`.
  std::optional<Grid> grid;                         ///< Where a cone-beam volume lies.
  std::string unit;                                 ///< Of the values.
  std::optional<ValueRange> range;                  ///< What an integer type's least and greatest codes stand for.
  std::string provenance;                           ///< A JSON object: the version and the options used.
};

/// Throws if the volume could not be written there: an unknown format, a type that the format lacks, an output that
/// exists or is one of `inputs`, or too little room. Changes nothing.
void check_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite,
                  std::span<const std::filesystem::path> inputs);

/// Writes to `PATH.partial`, under a lock, until `finish`.
std::unique_ptr<Sink> create_volume(const std::filesystem::path& path, const VolumeInfo& info, bool overwrite);

}  // namespace raymill
