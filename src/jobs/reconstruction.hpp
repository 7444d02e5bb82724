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

/// The bins that hold any of `pixels`, of the `count` whole ones that there are.
Range binned(const Range& pixels, Index bin, Index count);

/// What `--bin` asks for, but no higher than the detector.
Binning square_binning(const Scan& scan, const ReconJob& job);

/// The binned rows that hold the detector rows of `--rows`.
Range binned_rows(const ReconJob& job, const Preprocessing& steps);

/// What the kernels did to samples, in sentences.
std::vector<std::string> repair_warnings(const Counts& counts, Index dead_pixels);

/// Tells the caller now, and the report later.
void add_warning(const std::string& warning, const Control& control, std::vector<std::string>& warnings);

/// Throws if the scan is past the limits on its size, or smaller than one bin.
void check_size(const Shape& scan, int bin);

}  // namespace raymill
