// Cuts patches into tiles, and lays out a tile's scratch memory.
#include "hog/cuda/tiling.hpp"

#include <algorithm>
#include <utility>

#include "core/box.hpp"
#include "hog/cuda/kernels.hpp"

namespace raymill::cuda {
namespace {

// What Turing has, less the table of levels. More would only keep other tiles off a multiprocessor.
constexpr int most_shared_floats = (63 << 10) / 4;
constexpr Index most_spilled_bytes = Index{32} << 20;

// About twice what an H100 holds at once. Lower tiles repeat more rows, and fewer leave it idle.
constexpr int tiles_wanted = 1024;
constexpr int most_tile_rows = 32;

void place_arrays(const hog::BlockShape& shape, bool values_in_registers, Tiling& tiling) {
  tiling.pitch = int(round_up((tiling.columns - 1) * shape.x.stride + shape.x.block, 32));
  tiling.threads = std::min(tiling.pitch, most_threads);
  tiling.floats = shape.y.bands() * shape.y.cells() * (shape.bins * tiling.pitch + cell_row_padding);
  const auto take = [&](Index floats) {
    return std::exchange(tiling.floats, tiling.floats + int(round_up(floats, 4)));
  };
  tiling.levels = take(tiling.planes * run_with_halo * (tiling.pitch + 2));
  tiling.column_taps = take(tiling.pitch + 2);
  tiling.row_taps = take((most_tile_rows + shape.y.bands() - 1) * (shape.y.band() + 2));
  const Index turns = ceil_div(shape.x.cells() * shape.y.cells(), team_size);
  tiling.values = take(values_in_registers ? 0 : turns * shape.bins * tiling.threads);
  tiling.sums = take(2 * tiling.functions * tiling.threads / team_size);
}

}  // namespace

Tiling tile_patches(const hog::Plan& plan, std::span<const hog::Patch> patches, Index functions) {
  const hog::BlockShape& shape = plan.shape;
  Tiling tiling{.functions = int(functions)};
  int columns = 0;
  int rows = 0;
  Index blocks = 0;
  for (const hog::Patch& patch : patches) {
    columns = std::max(columns, patch.x.blocks);
    rows = std::max(rows, patch.y.blocks);
    blocks += Index{patch.x.blocks} * patch.y.blocks;
    if (plan.rules.max_channel && patch.channels > 1) tiling.planes = 3;
  }
  for (int width = most_threads; width >= 32; width -= 32) {
    tiling.columns = std::clamp((width - shape.x.block) / shape.x.stride + 1, 1, columns);
    tiling.across = int(ceil_div(columns, tiling.columns));
    tiling.columns = int(ceil_div(columns, tiling.across));
    place_arrays(shape, shape == usual_shape(), tiling);
    if (tiling.floats <= most_shared_floats) break;
  }
  const bool spills = tiling.floats > most_shared_floats;
  if (spills) place_arrays(shape, false, tiling);
  tiling.down = int(ceil_div(rows, std::clamp<Index>(blocks / tiling.columns / tiles_wanted, 1, most_tile_rows)));
  tiling.rows = int(ceil_div(rows, tiling.down));
  tiling.groups = tiling.tiles = int(patches.size()) * tiling.across * tiling.down;
  if (spills) {
    const Index bytes = tiling.floats * Index{sizeof(float)};
    tiling.groups = int(std::clamp<Index>(most_spilled_bytes / bytes, 1, std::min(tiling.tiles, tiles_wanted)));
    tiling.spilled_bytes = tiling.groups * bytes;
  }
  return tiling;
}

}  // namespace raymill::cuda
