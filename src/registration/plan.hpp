// All that the kernels need to match frames with one base, computed once on the host.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/view.hpp"
#include "registration/pixel_formulas.hpp"

namespace raymill::reg {

struct Image {
  Image() = default;
  Image(Index rows, Index columns, float value = 0) : rows(rows), columns(columns), values(rows * columns, value) {}

  [[nodiscard]] bool empty() const { return values.empty(); }
  float& operator()(Index y, Index x) { return values[y * columns + x]; }
  float operator()(Index y, Index x) const { return values[y * columns + x]; }
  [[nodiscard]] ConstArray array() const { return {.data = values.data(), .shape = {1, rows, columns}}; }

  Index rows = 0;
  Index columns = 0;
  std::vector<float> values;
};

/// Gain or offset that goes by whole lines.
struct LinePattern {
  /// Calibrated means of two sets of frames, not aligned. What they share is fixed to the detector.
  std::array<Image, 2> halves;
  bool in_columns = false;
  bool in_rows = false;
  bool has_bands = false;  ///< Broad ones, whose power lies mostly at low frequencies.
};

/// A pixel's value is (raw - dark) gain. Any image may be empty.
struct Calibration {
  Image dark;
  Image gain;     ///< NaN where a pixel is to be repaired.
  Image weights;  ///< Zero under the mask, and rising softly around it.
  std::optional<LinePattern> lines;
  bool are_counts = false;  ///< The frames are integers, and so have at least the noise of counting.
};

struct Plan {
  Setup setup;
  Calibration calibration;
  float scale = 1;               ///< Brings values that are very small or large into float32's comfortable range.
  std::vector<float> smoothing;  ///< The taps that come before a gradient magnitude; empty without one.

  // For each bin of a spectrum.
  std::vector<std::uint16_t> ring_of;
  std::vector<float> kernel_power;  ///< Empty without a linear kernel.

  std::vector<int> bins_by_ring;
  std::vector<int> ring_starts;  ///< Where each ring begins in those, and where the last ends.

  // For each level of the margin.
  std::vector<Complex> base;  ///< Conjugated spectra.
  std::vector<BaseRing> base_rings;

  /// A copy of `base`, if all matchers run on the GPU that holds it. Otherwise each uploads its own.
  std::shared_ptr<const void> base_on_gpu;
};

/// Refuses frames too small to match or too large for 32-bit indices.
void require_frame_size(Index rows, Index columns);

/// `base` is calibrated already. `kernel` may be empty.
Plan make_plan(const Image& base, Calibration calibration, const Image& kernel, const MatchOptions& match);

}  // namespace raymill::reg
