// Reads back what raymill writes: volumes with their metadata, and shifts.
#pragma once

#include "io/read/listing.hpp"
#include "raymill/browse.hpp"

namespace raymill {

/// As docs/output.md lists it.
struct VolumeMetadata {
  std::string unit;
  std::optional<std::array<double, 3>> voxel_size;
  std::optional<ValueRange> range;
  Index first_slice = 0;
};

struct StoredResult {
  std::shared_ptr<const Source> source;
  VolumeMetadata metadata;
  std::vector<std::string> layers;
  std::string layout;
  Paths files;
};

/// The files that hold the values, as far as their names tell. A folder's are its longest series of images.
Paths result_files(const std::filesystem::path& path);

/// Whether the name is that of a format that only results have: `.csv`, `.vol` or `.zarr`.
bool has_result_format(const std::filesystem::path& path);

/// Of one of `result_files`. Empty where it has none.
VolumeMetadata read_metadata(const std::filesystem::path& file, const std::string& data_set, const FileCheck& check);

StoredResult open_result(const ScanOptions& input, const FileCheck& check);

/// The layers of a table that `register` wrote.
StoredResult read_shift_table(const std::filesystem::path& path);

/// The finest level of an uncompressed store. Each chunk is checked as it is read.
StoredResult open_zarr(const std::filesystem::path& store, const FileCheck& check);

}  // namespace raymill
