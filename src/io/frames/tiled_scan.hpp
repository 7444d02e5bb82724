// A scan's frames in order, from chunks that each hold a tile of its points.
#pragma once

#include <memory>

#include "core/source.hpp"
#include "io/hdf5/data_set.hpp"

namespace raymill {

/// `tiles` has the frames tile by tile, those beyond the scan's edges included.
std::shared_ptr<const Source> in_scan_order(std::shared_ptr<const Source> tiles, const hdf5::ScanTiling& tiling,
                                            Index cache_bytes);

}  // namespace raymill
