// ESRF's scan folders: EDF frames, flats named for their place in the scan, and a `.info` file.
#pragma once

#include "io/read/listing.hpp"

namespace raymill {

bool is_esrf_scan(const Listing& listing, const std::vector<Series>& others);

FoundScan read_esrf_scan(const Listing& listing, const Series& projections, const std::vector<Series>& others,
                         const ScanOptions& options);

}  // namespace raymill
