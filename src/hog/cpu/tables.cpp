// The tables and scratch memory of `make_blocks`.
#include <algorithm>

#include "core/box.hpp"
#include "hog/cpu/blocks.hpp"

namespace raymill::cpu {
namespace {

constexpr int widest_vector = 16;

// The sums down 32 groups of the usual blocks take 40 kB, about a first-level cache.
constexpr int groups_per_tile = 32;

std::vector<RunWeights> weights_of_run(const hog::Plan& plan, int first_row) {
  const hog::BlockSide& side = plan.shape.y;
  std::vector<RunWeights> targets;
  for (int bands_ago = 0; bands_ago < side.bands(); ++bands_ago) {
    const int first = bands_ago * side.stride + first_row;
    const int count = std::min({rows_per_run, side.band() - first_row, side.block - first});
    for (int cell = 0; count > 0 && cell < side.cells(); ++cell) {
      RunWeights target{bands_ago, cell};
      std::copy_n(&plan.weights_y[cell * side.block + first], count, target.weights.begin());
      if (std::ranges::max(target.weights) > 0) targets.push_back(target);
    }
  }
  return targets;
}

}  // namespace

BlockTables::BlockTables(const hog::Plan& plan)
    : plan(plan), tile_blocks(std::max(groups_per_tile + 1 - plan.shape.x.bands(), widest_vector)) {
  for (int row = 0; row < plan.shape.y.band(); row += rows_per_run) runs.push_back(weights_of_run(plan, row));
  if (!plan.is_linear()) return;
  linear_weights.resize(plan.functions() * plan.length() + hog_slack);
  const Index column_length = plan.descriptor_order().x;
  for (Index function = 0; function < plan.functions(); ++function) {
    for (Index at = 0; at < plan.length(); ++at) {
      linear_weights[function * plan.length() + at % column_length * plan.columns + at / column_length] =
          (*plan.vectors)[function * plan.padded_length() + at];
    }
  }
}

BlockScratch::BlockScratch(const BlockTables& tables) : places(tables.plan.shape.x.block) {
  const hog::BlockShape& shape = tables.plan.shape;
  const Index groups = tables.tile_blocks + shape.x.bands() - 1;
  pitch = round_up(groups * (shape.x.band() + 2), widest_vector) + widest_vector;
  const Index rows = 9 + 2 * rows_per_run + Index{shape.y.bands()} * shape.y.cells() * shape.bins;
  const Index floats = rows * pitch + Index{shape.values()} * widest_vector;
  memory = hwy::AllocateAligned<float>(floats);
  if (!memory) throw std::bad_alloc();
  std::fill_n(memory.get(), floats, 0.0f);
  levels = memory.get();
  bins = levels + 9 * pitch;
  magnitudes = bins + rows_per_run * pitch;
  columns = magnitudes + rows_per_run * pitch;
  values = levels + rows * pitch;
}

}  // namespace raymill::cpu
