// Projections from numbered files, of which those that are left out may be damaged or missing.
#pragma once

#include "io/read/listing.hpp"

namespace raymill {

/// As `read_frames`. Where each file is one view, those that `options.selection` drops need not open.
FoundScan read_views(const Paths& files, const ScanOptions& options);

}  // namespace raymill
