// The inner loops of a sweep, on one tile of its output.
#pragma once

#include "project/sweep.hpp"

namespace raymill::project::cpu {

/// Floats of scratch that any tile may use.
inline constexpr Index tile_floats = 32768;

// Tiles start at multiples of their size, and may overhang the output.

/// For a level sweep.
Place line_tile_size(const Sweep& sweep);
void gather_lines(const Sweep& sweep, const Place& tile, float* scratch);

// For any other.
inline constexpr int strip_tile_width = 32;
inline constexpr int strip_run = 256;
inline Place strip_tile_size(const Sweep& sweep) {
  return {4, std::min(strip_tile_width, sweep.to.size[1]), strip_run};
}
void gather_strips(const Sweep& sweep, const Place& tile, float* scratch);

/// Adds a tile's sums, which lie `strides` apart, to the output.
void add_sums(const Sweep& sweep, const Place& tile, const Place& size, const float* sums, const Place& strides);

}  // namespace raymill::project::cpu
