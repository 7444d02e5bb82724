// Each view's displacement, from a text or .npy file.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "io/read/found_scan.hpp"

namespace raymill {

/// However many the file holds.
std::vector<ViewOffset> read_shifts(const std::filesystem::path& path);

/// The user's shifts, if any. Refuses a wrong count and numbers that are not finite.
std::optional<Found<std::vector<ViewOffset>>> given_shifts(const ScanOptions& options, Index views);

Fact fact_of(const Found<std::vector<ViewOffset>>& shifts);

}  // namespace raymill
