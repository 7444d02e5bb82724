// What the reconstruction job needs from a geometry.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "correct/kernels.hpp"
#include "engine/pass.hpp"
#include "io/volume.hpp"

namespace raymill {

/// What a pass's kernels counted, over all devices.
struct Tally {
  std::atomic<Index> repaired_samples = 0;
  std::atomic<Index> clipped_samples = 0;
  std::atomic<Index> clipped_voxels = 0;

  void add(const RepairCounts& counts) {
    repaired_samples += Index(counts.repaired);
    clipped_samples += Index(counts.clipped);
  }
};

struct Reconstruction {
  VolumeInfo volume;  ///< Its shape, grid and unit.
  Range rows;         ///< Of the detector, that it reads.
  std::string method;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;

  /// Makes a pass whose items are slices, and whose output is float32.
  std::function<std::unique_ptr<Pass>(const Correction&, Tally&)> pass;
};

}  // namespace raymill
