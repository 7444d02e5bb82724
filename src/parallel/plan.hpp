// Everything about a parallel-beam reconstruction that does not depend on the device.
//
// A slice is `size` pixels square, centred on x = y = 0, with y running down. The point (x, y) lands on detector column
// u = center_of(view) + x cos(angle) - y sin(angle), and its value is the sum over views of weight * q(u). Here q is
// the filtered row, margins included, with period `row.padded`.
#pragma once

#include <vector>

#include "filter/formulas.hpp"
#include "raymill/array.hpp"
#include "raymill/choices.hpp"

namespace raymill {

struct ParallelSetup {
  Index columns = 0;
  Index size = 0;
  double center = 0;
  std::vector<double> angles;   ///< Radians, in the order of the views.
  std::vector<double> weights;  ///< One a view, in the unit of the output.
  Method method = Method::automatic;
  Filter filter = Filter::ramp;
  Padding padding = Padding::edge;
  int oversample = 1;
  Precision precision = Precision::standard;
  std::vector<double> shifts{};  ///< Added to `center` for each view; empty for none.
  double reach = 0;              ///< How far from `center` any wanted pixel lands, if beyond the slice's corners.

  [[nodiscard]] double center_of(std::size_t view) const { return shifts.empty() ? center : center + shifts[view]; }
};

/// `direct` resamples q `oversample`-fold by padding its spectrum with zeros, the Nyquist term shared between its two
/// places, and interpolates that linearly. `fourier` sums q's Fourier series, without the Nyquist term, times the
/// response of that same interpolation.
struct ParallelPlan : ParallelSetup {
  /// Settles `Method::automatic`.
  explicit ParallelPlan(ParallelSetup setup);

  [[nodiscard]] Index views() const { return std::ssize(angles); }

  PaddedRow row;
  /// The gain at frequencies 0 to `row.padded` / 2, with the 1 / `row.padded` that unscaled transforms need and, for
  /// `fourier`, the interpolation's response.
  std::vector<float> response;
};

}  // namespace raymill
