// What looking at scans and at volumes share.
#pragma once

#include "core/source.hpp"
#include "raymill/browse.hpp"

namespace raymill {

/// Reads `offset + scale * value` as float32.
ArrayReader float_reader(const std::shared_ptr<const Source>& source, double scale = 1, double offset = 0);

/// Shows `check` each file once, and after an HDF5 file those that it links to. For one thread.
FileCheck with_links(const FileCheck& check);

}  // namespace raymill
