// A stripe method with its tables, made on the host.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "correct/samples.hpp"
#include "raymill/steps.hpp"

namespace raymill {

/// The views in the order in which they lie round the axis. A scan that turns steadily, once at most, keeps its own.
std::vector<int> angular_order(std::span<const double> degrees);

/// The analysing low-pass filter of the Daubechies wavelet with `order` vanishing moments.
std::vector<double> daubechies(int order);

struct StripePlan {
  StripePlan(const StepOptions& options, std::span<const double> degrees, Domain domain);

  StepOptions options;
  Domain domain;
  std::vector<int> order;

  /// The cosines along the angle that `wavelet` damps, or the one constant of `double_flat`. Each has the root of its
  /// share of the damping, so that the same table serves to measure a mode and to take it away.
  int modes = 0;
  std::shared_ptr<const std::vector<float>> basis;  ///< By view, then mode.
  std::vector<float> low_pass;
};

}  // namespace raymill
