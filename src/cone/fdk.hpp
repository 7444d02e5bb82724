// Feldkamp, Davis and Kress's reconstruction as the kernels see it: numbers alone, in pixels and voxels.
//
// For each view, line integrals are
//   1. multiplied by the view's weights,
//   2. convolved down the columns with `column_taps`, rows beyond the detector being zero,
//   3. continued by `extrapolation`, padded as `row` says, and filtered with `response`,
//   4. sampled bilinearly where `matrices` puts each voxel, and added to it times 1 / w^2.
// Samples outside the `kept` columns or the detector's rows are zero, and so is a view's share where w is not positive.
#pragma once

#include <array>
#include <vector>

#include "cone/formulas.hpp"
#include "core/box.hpp"
#include "filter/formulas.hpp"

namespace raymill {

/// Takes voxel (slice, y, x, 1) to (column * w, row * w, w). Near the axis w is about 1.
struct ViewMatrix {
  using Row = std::array<double, 4>;
  Row column;
  Row row;
  Row w;
};

RM_FN double apply(const ViewMatrix::Row& row, double slice, double y, double x) {
  return row[0] * slice + row[1] * y + row[2] * x + row[3];
}

struct Fdk {
  Index columns = 0;  ///< Of the detector, after binning.
  Index rows = 0;
  Shape volume{};
  Precision precision = Precision::standard;

  std::vector<ViewWeights> weights;
  Redundancy redundancy;
  std::vector<float> column_taps{1};  ///< From the middle tap outwards; the other half mirrors them.
  Extrapolation extrapolation;
  /// Its `columns` include the extrapolation, so detector column c is bin c + `extrapolation.left`, modulo `padded`.
  PaddedRow row{};
  std::vector<float> response;  ///< At frequencies 0 to `row.padded` / 2, with the 1 / `row.padded` of the transforms.
  Range kept;                   ///< Detector columns; a displaced detector's reach beyond its short side.
  std::vector<ViewMatrix> matrices;

  [[nodiscard]] Index views() const { return std::ssize(matrices); }

  /// The filtered rows that some view samples for these slices: at least one, and all on the detector.
  [[nodiscard]] Range rows_sampled(const Range& slices) const;

  /// Those rows, and their neighbours as far as `column_taps` reach.
  [[nodiscard]] Range rows_needed(const Range& slices) const;
};

}  // namespace raymill
