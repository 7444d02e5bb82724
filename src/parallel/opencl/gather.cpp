#include "parallel/opencl/gather.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "parallel/gpu_plan.hpp"
#include "parallel/opencl/methods.hpp"

namespace raymill::opencl {

extern const char* const gather_text;

namespace {

// On an H100 at 2048 x 2048, 1 and 4 slices were 18% and 13% slower; 32 sharers or groups of 64, 3%.
constexpr int slices_per_item = 2;
constexpr int sharers = 16;
constexpr Index gather_group = 128;

/// For each step of a sample's offset from a tile's middle: its weight in the tile's four columns, and how much each
/// grows up to the next step.
std::vector<float> tile_weights(const Gridding& gridding, int steps_per_cell) {
  const float middle = 0.5F * (gather_tile - 1);
  const auto last = int(std::lround((gridding.half_width + middle) * float(steps_per_cell)));
  const auto weight = [&](int step, int column) {
    return spread_at(gridding, float(step) / float(steps_per_cell) + middle - float(column));
  };
  std::vector<float> table;
  for (int step = -last; step <= last; ++step) {
    for (int column = 0; column < gather_tile; ++column) table.push_back(weight(step, column));
    for (int column = 0; column < gather_tile; ++column)
      table.push_back(weight(step + 1, column) - weight(step, column));
  }
  return table;
}

}  // namespace

Gather::Gather(const FourierPlan& tables, Precision precision, Index depth, Layout& layout)
    : gridding_(tables.gridding),
      crowded_(crowded_cells(gridding_)),
      // Interpolating between them is good to 4e-5 and 2e-7.
      steps_per_cell_(precision == Precision::high ? 1024 : 64),
      rays_(layout.table(tables.rays)),
      first_in_bucket_(layout.table(tables.first_in_bucket)),
      weights_(layout.table(tile_weights(gridding_, steps_per_cell_))),
      shares_(layout.scratch<Complex>(depth * sharers * crowded_ * 2 * crowded_)) {}

void Gather::run(const Complex* polar, View3<Complex> cells, Workspace& workspace) const {
  const int lanes = lanes_for(cells.frames);
  const int slices = std::min(lanes, slices_per_item);
  const auto [code, group] =
      fit_groups(workspace.queue(), {gather_text, fmt::format("-DSLICES={} -DSHARERS={}", slices, sharers)},
                 "gather_tiles", gather_group);
  const View3<Complex> shares{workspace[shares_], cells.frames, Index{crowded_} * sharers, Index{2} * crowded_};
  const Index pieces = (shares.rows * shares.columns + cells.rows * cells.columns) / (Index{gather_tile} * gather_tile);
  launch(workspace.queue(), code, "gather_tiles", {pieces * (lanes / slices)}, {group}, gridding_, workspace[rays_],
         workspace[first_in_bucket_], workspace[weights_], float(steps_per_cell_), polar, lanes / slices, shares,
         cells);
  const View3<Complex> crowd{cells.data, cells.frames, crowded_, shares.columns, cells.frame_stride, cells.row_stride};
  launch_rows(workspace.queue(), code, "add_shares", crowd.frames * crowd.rows, shares, crowd);
}

}  // namespace raymill::opencl
