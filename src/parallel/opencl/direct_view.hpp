#pragma once

#include "raymill/array.hpp"

namespace raymill::opencl {

/// Positions are oversampled bins in fixed point, with 32 bits of fraction. Float32 would be off by 1e-3 of a bin on a
/// wide detector, and not every device has float64.
struct FixedView {
  Index origin;  ///< Where pixel (0, 0) lands in the kept bins.
  Index along_x;
  Index along_y;
  int first_bin;  ///< As in `DirectView`.
  float weight;
};

}  // namespace raymill::opencl
