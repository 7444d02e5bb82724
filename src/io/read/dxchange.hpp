// Reads DXchange HDF5.
#pragma once

#include "io/read/found_scan.hpp"

namespace raymill {

enum class Field : std::uint8_t { flats, darks };

FoundScan read_dxchange(const ScanOptions& options);

/// The flats or darks of a scan, or the frames of a file that holds nothing else.
StoredArray read_dxchange_field(const std::filesystem::path& path, Field field);

}  // namespace raymill
