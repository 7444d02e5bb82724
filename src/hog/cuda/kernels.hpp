// The launches of a worker. Each goes inside `Queue::submit`, and its pointers are the GPU's.
#pragma once

#include <cstdint>

#include "hog/kernels.hpp"

namespace raymill::cuda {

/// A patch, and where its blocks go.
struct PlacedPatch {
  hog::Patch patch;
  Index offset = 0;
  hog::BlockOrder order;
};

struct PatchSource {
  const PlacedPatch* table = nullptr;
  PlacedPatch lone{};                       ///< If there is no table.
  const std::uint8_t* unfetched = nullptr;  ///< The lone patch's pixels, if they are still in pinned memory.
};

struct HogTables {
  const float* weights_x = nullptr;
  const float* weights_y = nullptr;
  const float* vectors = nullptr;
  const float* used = nullptr;
  const float* search_weights = nullptr;
  const hog::Member* members = nullptr;
  const Index* first_member = nullptr;

  /// Linear sums are added as integers, in units of its reciprocal, so that their order does not matter.
  float sum_scale = 1;
};

/// How a launch cuts patches into tiles, and where a tile's arrays lie in its scratch memory, in floats.
struct Tiling {
  int planes = 1;
  int columns = 0;  ///< Blocks in a tile.
  int rows = 0;
  int across = 0;  ///< Tiles in the largest patch.
  int down = 0;
  int tiles = 0;
  int threads = 0;
  int pitch = 0;
  int functions = 0;

  int levels = 0;
  int column_taps = 0;
  int row_taps = 0;
  int values = 0;
  int sums = 0;
  int floats = 0;

  int groups = 0;           ///< Of threads.
  Index spilled_bytes = 0;  ///< The scratch memory to supply, where shared memory is too small.
};

/// `functions` is 0 if the blocks are to be stored.
Tiling tile_patches(const hog::Plan& plan, std::span<const hog::Patch> patches, Index functions);

struct BlockLaunch {
  PatchSource patches;
  float* spilled = nullptr;
  float* values = nullptr;
  const float* used = nullptr;   ///< Multiplies the stored values, if there is one.
  std::int64_t* sums = nullptr;  ///< Tiles x functions.
};

/// Once, before `make_blocks`.
void prepare_blocks(Queue& queue);
void make_blocks(Queue& queue, const hog::Plan& plan, const HogTables& tables, const Tiling& tiling,
                 const BlockLaunch& launch);

/// From padded descriptors, through `terms` (descriptors x vectors), to `sums` (descriptors x functions).
void apply_kernel_model(Queue& queue, const hog::Plan& plan, const HogTables& tables, const float* descriptors,
                        Index count, float* terms, double* sums);

struct WindowLaunch {
  const PlacedPatch* placed = nullptr;
  int first_number = 0;  ///< Of the first patch, as its hits give it.
  const float* blocks = nullptr;
  hog::Threshold threshold;
  hog::Hit* hits = nullptr;
  int* count = nullptr;  ///< Starts at 0.
};

void find_windows(Queue& queue, const hog::Plan& plan, const HogTables& tables, std::span<const hog::Patch> patches,
                  const WindowLaunch& windows);

}  // namespace raymill::cuda
