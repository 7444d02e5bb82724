// The inner loops of a sweep, on one tile of its output.
#pragma once

#include "project/links.hpp"

namespace raymill::project::cpu {

/// Floats of scratch that any tile may use.
inline constexpr Index tile_floats = 8192;

/// Tiles start at multiples of their size, and may overhang the output.
Place line_tile_size(const Sweep& sweep);
void gather_lines(const Sweep& sweep, const Place& tile, float* scratch);

/// For a general sweep.
inline constexpr Place ray_tile_size{4, 8, 64};
void gather_rays(const Sweep& sweep, const Place& tile, float* scratch);

/// Adds a tile's sums, which lie `strides` apart, to the output.
void add_sums(const Sweep& sweep, const Place& tile, const Place& size, const float* sums, const Place& strides);

}  // namespace raymill::project::cpu
