// How many views a GPU filters at once.
#pragma once

#include <algorithm>

#include "core/box.hpp"

namespace raymill {

/// What one launch works on. Steps of 16 MB, which stay in the L2 cache, ran 7% slower on Hopper: each launch's start
/// and end cost more than the cache saved.
inline constexpr Index best_step_bytes = Index{256} << 20;

/// An even number, since each pair of views shares a complex row.
inline Index views_per_step(Index rows, Index padded, Index views) {
  const Index pairs = ceil_div(views, 2);
  const Index pair_bytes = rows * padded * Index{2 * sizeof(float)};
  // Where memory is short the slab is shallow, and the step must shrink with it.
  const Index bytes = std::clamp(pairs * pair_bytes / 4, best_step_bytes / 16, best_step_bytes);
  const Index most_pairs = std::clamp<Index>(bytes / pair_bytes, 1, 1 << 14);
  return 2 * ceil_div(pairs, ceil_div(pairs, most_pairs));
}

}  // namespace raymill
