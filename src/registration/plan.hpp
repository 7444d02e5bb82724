// All that the kernels need to match frames with one base, computed once on the host.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/view.hpp"
#include "registration/pixel_formulas.hpp"

namespace raymill {
class BlockCache;
namespace cpu {
class BaseSpectra;
}  // namespace cpu
}  // namespace raymill

namespace raymill::reg {

/// An image that something else owns.
struct ImageView {
  [[nodiscard]] Index pixels() const { return rows * columns; }
  float operator()(Index y, Index x) const { return values[y * columns + x]; }
  [[nodiscard]] ConstArray array() const { return {.data = values.data(), .shape = {1, rows, columns}}; }
  [[nodiscard]] double mean() const;

  Index rows = 0;
  Index columns = 0;
  std::span<const float> values;
};

struct Image {
  Image() = default;
  Image(Index rows, Index columns, float value = 0);
  explicit Image(ImageView view);

  // NOLINTNEXTLINE(google-explicit-constructor): as a string gives a string_view.
  operator ImageView() const { return {rows, columns, values}; }

  [[nodiscard]] bool empty() const { return values.empty(); }
  float& operator()(Index y, Index x) { return values[y * columns + x]; }
  float operator()(Index y, Index x) const { return values[y * columns + x]; }
  [[nodiscard]] ConstArray array() const { return ImageView(*this).array(); }

  Index rows = 0;
  Index columns = 0;
  std::vector<float> values;
};

struct LineKinds {
  bool in_columns = false;
  bool in_rows = false;
  bool has_bands = false;  ///< Broad ones, whose power lies mostly at low frequencies.
};

/// Gain or offset that goes by whole lines.
struct LinePattern {
  LineKinds kinds;
  /// Calibrated means of two sets of frames, not aligned. What they share is fixed to the detector.
  std::shared_ptr<const std::array<Image, 2>> halves;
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
  bool has_only_points = false;  ///< The base is single pixels on a level ground.
  std::vector<float> smoothing;  ///< The taps that come before a gradient magnitude; empty without one.

  std::vector<float> kernel_power;  ///< For each bin of a spectrum; empty without a linear kernel.
  std::shared_ptr<const cpu::BaseSpectra> spectra;

  // The rest is empty until `add_gpu_tables`.
  std::vector<std::uint16_t> ring_of;  ///< For each bin.
  /// For each ring, the last too, and each ky: the first kx that lies in that ring or beyond.
  std::vector<std::uint16_t> ring_starts;

  // For each level of the margin.
  std::vector<Complex> base;  ///< Conjugated spectra.
  std::vector<BaseRing> base_rings;

  /// A copy of `base`, if all matchers run on the GPU that holds it. Otherwise each uploads its own.
  std::shared_ptr<const void> base_on_gpu;
};

/// Refuses frames too small to match or too large for 32-bit indices.
void require_frame_size(Index rows, Index columns);

/// `base` is calibrated already. `kernel` may be empty. Plans that follow each other reuse their `pages`.
Plan make_plan(ImageView base, Calibration calibration, const Image& kernel, const MatchOptions& match,
               std::shared_ptr<BlockCache> pages);
std::shared_ptr<BlockCache> pages_for_plans();

/// A GPU's matcher needs these, and the CPU's does not.
void add_gpu_tables(Plan& plan);

/// The mean and the Nyquist lines are in ring `setup.rings`.
inline int ring_at(const Setup& setup, Index ky, Index kx) {
  if (ky + kx == 0 || 2 * ky >= setup.height || 2 * kx == setup.width) return setup.rings;
  const double fy = double(ky) / setup.height;
  const double fx = double(signed_index(int(kx), setup.width)) / setup.width;
  return int(std::sqrt(fy * fy + fx * fx) * 2 * setup.first_corner);
}

}  // namespace raymill::reg
