// What the reconstruction job needs from a geometry.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "engine/pass.hpp"
#include "io/volume.hpp"
#include "jobs/steps.hpp"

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
  Preprocessing steps;
  Range rows;  ///< The binned rows that it uses.
  std::string method;
  Notes notes;

  /// Makes a pass whose items are slices, and whose output is float32. Its arguments must outlive it.
  using PassMaker = std::function<std::unique_ptr<Pass>(const Preprocessing&, Tally&)>;
  PassMaker pass;
  PassMaker sampling_pass;  ///< The same slices, quickly one at a time.
  Index sampled_slices = 0;
};

/// What `--rows` picks of `count` rows or slices; `owner` and `unit` name them in an error.
Range chosen_rows(const ReconJob& job, Index count, std::string_view owner, std::string_view unit);

/// Throws if the scan is past the limits on its size, or smaller than one bin.
void check_size(const Shape& scan, int bin);

}  // namespace raymill
