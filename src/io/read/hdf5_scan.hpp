// Reads scans in HDF5: DXchange, NXtomo, or data sets that the user names.
#pragma once

#include "io/read/found_scan.hpp"

namespace raymill {

FoundScan read_hdf5_scan(const ScanOptions& options);

/// The projections' data set alone, as it is stored.
StoredArray read_hdf5_frames(const std::filesystem::path& path, const ScanOptions& options);

/// The flats or darks of a scan, or the frames of a file that holds nothing else.
StoredArray read_hdf5_field(const std::filesystem::path& path, Field field, const ScanOptions& options);

}  // namespace raymill
