// What the reconstruction job needs from a geometry.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/pass.hpp"
#include "io/volume.hpp"
#include "jobs/steps.hpp"

namespace raymill {

inline Counts counts_of(const RepairCounts& counts) { return {Index(counts.repaired), Index(counts.clipped)}; }

struct Reconstruction {
  VolumeInfo volume;  ///< Its shape, grid and unit.
  Preprocessing steps;
  Range rows;  ///< The binned rows that it uses.
  std::string method;
  Notes notes;

  /// Makes a pass whose items are slices, and whose output is float32. Its argument must outlive it.
  using PassMaker = std::function<std::unique_ptr<Pass>(const Preprocessing&)>;
  PassMaker pass;
  PassMaker sampling_pass;  ///< The same slices, quickly one at a time.
  Index sampled_slices = 0;
};

/// What `--rows` picks of `count` rows or slices; `owner` and `unit` name them in an error.
Range chosen_rows(const ReconJob& job, Index count, std::string_view owner, std::string_view unit);

/// Throws if the scan is past the limits on its size, or smaller than one bin.
void check_size(const Shape& scan, int bin);

}  // namespace raymill
