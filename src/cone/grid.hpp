#pragma once

#include "cone/orbit.hpp"

namespace raymill {

/// The grid that the options ask for, with what they leave out taken from the field of view. `options.like` is not
/// read here. `bin` coarsens the default spacing.
Grid choose_grid(const GridOptions& options, const Detector& detector, const Orbit& orbit, int bin);

/// A grid that the options leave free, with its end slices no further out than the middles of the end rows: beyond
/// those, samples fade to zero.
Grid between_rows(Grid grid, const GridOptions& options, const Detector& binned, const Orbit& orbit);

/// Throws if the grid is too large to index, or no part of it lies in the field of view.
void check_grid(const Grid& grid, const Orbit& orbit);

/// The pixels across and down to average, so that voxels over two pixels wide skip none.
std::array<Index, 2> pixels_per_voxel(const Grid& grid, const Detector& detector, const Orbit& orbit);

}  // namespace raymill
