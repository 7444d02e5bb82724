// Tells raymill's own results from a scan's frames, among which people save them.
#pragma once

#include "io/read/listing.hpp"

namespace raymill {

/// Whether raymill wrote it, as a scan's frames.
bool is_simulated(const std::filesystem::path& path);

/// By their metadata, not their names. Simulated scans stay.
Paths without_outputs(const Paths& files);

}  // namespace raymill
