// Paganin's filter as a transform along the rows and, for each of its frequencies, a convolution down the columns.
// The convolution has a fixed reach, so a row's result is the same in every slab that holds its halo.
#pragma once

#include <memory>
#include <vector>

#include "correct/samples.hpp"
#include "filter/formulas.hpp"

namespace raymill {

/// All in pixels.
struct PaganinFilter {
  double length_in_columns = 0;  ///< L: the gain at f cycles a pixel is 1 / (1 + L^2 f^2).
  double length_in_rows = 0;
  double unsharp = 0;
  double unsharp_sigma = 0;

  /// Eight decay lengths of the kernel, and four of the unsharp mask's sigmas.
  [[nodiscard]] Index reach(double length) const;
};

struct PaganinPlan {
  PaganinPlan(const PaganinFilter& filter, Index detector_rows, Index columns, Domain input);

  [[nodiscard]] Index frequencies() const { return row.padded / 2 + 1; }

  Domain input;
  PaddedRow row;
  Index halo;  ///< Rows on each side.
  /// For distances 0 to `halo`, the weight at each frequency, with the 1 / `row.padded` of unscaled transforms.
  std::shared_ptr<const std::vector<float>> taps;
};

}  // namespace raymill
