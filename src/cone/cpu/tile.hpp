// Back-projects filtered views into one tile of a slab.
#pragma once

#include <span>

#include "cone/cpu/views.hpp"

namespace raymill::cpu {

/// Which of the volume's axes (slice, y, x) a vector's lanes follow, which its neighbours in a strip, and which the
/// layers of strips. `runs` is x unless `lanes` is.
struct Arrangement {
  int layers;
  int runs;
  int lanes;
  bool lines_are_columns;  ///< Any choice is right, but lanes that run along the lines are quickest.
};

/// A tile's sums stay in the first-level cache while the views go by.
inline constexpr Index tile_voxels = 4096;

struct TileWork {
  Arrangement arrangement;
  std::span<const ViewMatrix> matrices;
  ViewLines views;
  const Slab& slab;
  bool overwrite;  ///< The slab holds nothing yet.
};

/// `tile` is one strip wide, and has at most `tile_voxels` once it is made up to whole strips.
void backproject_tile(const TileWork& work, const Box& tile);

}  // namespace raymill::cpu
