// Tells an input's format from its contents, and calls its reader.
#pragma once

#include "io/read/listing.hpp"

namespace raymill {

FoundScan read_scan(const ScanOptions& options);

/// Projections, and nothing else, from files of one format.
FoundScan read_frames(const Paths& files, const ScanOptions& options);

/// What `--flats` or `--darks` names.
StoredArray read_field(const std::filesystem::path& path, Field field, const ScanOptions& options);

StoredArray open_field_files(const Paths& files, Field field, const ScanOptions& options);
FoundField open_flat_series(const std::vector<FlatFiles>& series, const ScanOptions& options);

}  // namespace raymill
