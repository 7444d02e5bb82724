// Tells an input's format from its contents, and calls its reader.
#pragma once

#include "io/read/dxchange.hpp"
#include "io/read/found_scan.hpp"

namespace raymill {

FoundScan read_scan(const ScanOptions& options);

/// What `--flats` or `--darks` names.
StoredArray read_field(const std::filesystem::path& path, Field field);

}  // namespace raymill
