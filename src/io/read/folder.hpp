// A folder of frames, with any flats and darks that their names give away.
#pragma once

#include "io/read/listing.hpp"

namespace raymill {

/// `place` is the folder or pattern that was listed.
FoundScan read_folder(const std::filesystem::path& place, const Listing& listing, const ScanOptions& options);

/// The files that `--flats` or `--darks` means by a folder or pattern.
Paths field_files(const std::filesystem::path& place, Field field, const ScanOptions& options);

}  // namespace raymill
