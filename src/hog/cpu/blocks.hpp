// A patch's normalised blocks, with a block in each lane. Votes are summed down the columns and then across.
#pragma once

#include <hwy/aligned_allocator.h>

#include <array>
#include <vector>

#include "hog/cpu/rows.hpp"
#include "hog/plan.hpp"

namespace raymill::cpu {

/// Rows whose votes are held in registers together.
inline constexpr int rows_per_run = 8;

/// What a run of a band's rows adds to one row of cells, in the row of blocks that began `bands_ago`.
struct RunWeights {
  int bands_ago = 0;
  int cell = 0;
  std::array<float, rows_per_run> weights{};
};

struct BlockTables {
  explicit BlockTables(const hog::Plan& plan);

  const hog::Plan& plan;
  int tile_blocks;                            ///< Across.
  std::vector<std::vector<RunWeights>> runs;  ///< Of a band.
  std::vector<float> linear_weights;          ///< Functions x rows x values x columns, and slack.
};

/// Everything in it stays finite, since lanes that hold no block are computed too.
struct BlockScratch {
  explicit BlockScratch(const BlockTables& tables);

  Index pitch;  ///< Of a row in any of these.
  PatchRows rows;
  hwy::AlignedFreeUniquePtr<float[]> memory;
  float* levels;  ///< 3 rows x 3 planes.
  float* bins;    ///< A run's votes.
  float* magnitudes;
  float* columns;           ///< Bands x rows of cells x bins.
  float* values;            ///< A vector for each value of a block.
  std::vector<int> places;  ///< Of each column of a tile's first block, in a row.
};

/// Blocks are stored if there are `values`. Otherwise each linear function's sum is added to `sums`.
struct BlockOutput {
  float* values = nullptr;
  hog::BlockOrder order{};
  double* sums = nullptr;
};

void make_blocks(const BlockTables& tables, const hog::Patch& patch, const BlockOutput& output, BlockScratch& scratch);

}  // namespace raymill::cpu
