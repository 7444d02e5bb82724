// Two-dimensional transforms of one frame, which stays in one core's cache.
#pragma once

#include <memory>

#include "device/cpu/fft.hpp"
#include "registration/plan.hpp"

namespace raymill::cpu {

/// A spectrum is stored in blocks of `lanes` rows. For each kx, a block has a vector of real parts and then one of
/// imaginary parts. All arrays are aligned to a vector.
struct FrameTransform {
  /// `mask` weighs the pixels, and may be empty.
  FrameTransform(const reg::Setup& setup, const reg::Image& mask);

  [[nodiscard]] View3<float> image_at(float* data) const { return {data, 1, setup.rows, setup.columns, 0, pitch}; }

  /// Calls `visit(bin, place)` with where each bin's real part lies.
  template <class Visitor>
  void for_each_place(const Visitor& visit) const {
    for (int ky = 0; ky < setup.height / 2; ++ky) {
      const Index row = ky / lanes * block_floats + ky % lanes;
      for (int kx = 0; kx < setup.width; ++kx) visit(ky * setup.width + kx, row + 2 * kx * lanes);
    }
  }

  /// Of the image less its mean, under the window. Returns whether the pixels there differ at all.
  bool forward(float* image, const reg::Aim& aim, float* spectrum, float* scratch) const;

  struct Peak {
    reg::Summit summit;
    float squares = 0;  ///< Summed over the surface.
  };

  /// Of the inverse transform. `surface` takes `image_floats`.
  Peak find_peak(const float* spectrum, float* surface, float* scratch) const;

  reg::Setup setup;
  Index lanes;
  Index blocks;
  Index strips;  ///< Of `lanes` columns.
  Index pitch;   ///< Between the rows of an image.
  Index middle_pitch;
  Index block_floats;
  Index image_floats;
  Index spectrum_floats;
  Index line_floats;
  Index scratch_floats;
  std::vector<float> mask;  ///< With an image's pitch.
  std::unique_ptr<LaneFft> down_forward;
  std::unique_ptr<LaneFft> down_inverse;
  std::unique_ptr<LaneFft> across_inverse;
};

}  // namespace raymill::cpu
