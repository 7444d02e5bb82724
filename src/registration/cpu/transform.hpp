// Two-dimensional transforms of one frame, in parts that each stay in one core's cache.
#pragma once

#include <memory>

#include "device/cpu/fft.hpp"
#include "registration/plan.hpp"

namespace raymill::cpu {

/// A window's weight for each row, and for each column of the strips.
struct Windows {
  float* along_y;
  float* along_x;
};

/// Of some pixels of a strip, under the window.
struct StripLevel {
  void add(const StripLevel& other) {
    *this = {sum + other.sum, weight + other.weight, std::min(least, other.least), std::max(most, other.most)};
  }

  float sum = 0;
  float weight = 0;
  float least = INFINITY;
  float most = -INFINITY;
};

/// A strip's highest sample in the search area.
struct StripPeak {
  int x = 0;
  float value = 0;
  float squares = 0;  ///< Summed over the strip.
};

/// An image is stored in strips of `lanes` columns, with a vector for each row and then the bands' levels. A spectrum
/// is stored in blocks of `lanes` rows, with a vector of real parts and then one of imaginary parts for each kx. So
/// every step reads memory in order. Either takes `frame_floats`, and all arrays are aligned to a vector.
struct FrameTransform {
  /// `weights` are the pixels', and may be empty.
  FrameTransform(const reg::Setup& setup, const reg::Image& weights);

  /// Where a bin's real part lies.
  [[nodiscard]] Index place_of(Index ky, Index kx) const {
    return ky / lanes * block_floats + 2 * kx * lanes + ky % lanes;
  }

  /// Calls `visit(bin, place)` for a block's bins.
  template <class Visitor>
  void for_each_place(Index block, const Visitor& visit) const {
    constexpr Index tile = 64;  // Columns, which stay in cache from row to row.
    for (Index first = 0; first < setup.width; first += tile) {
      const Index end = std::min<Index>(first + tile, setup.width);
      for (Index ky = block * lanes; ky < std::min<Index>((block + 1) * lanes, setup.height / 2); ++ky) {
        const Index row = block * block_floats + ky - block * lanes;
        for (Index kx = first; kx < end; ++kx) visit(ky * setup.width + kx, row + 2 * kx * lanes);
      }
    }
  }

  [[nodiscard]] Index scratch_floats() const { return 2 * line_floats; }

  /// Room for up to `band_rows` of an image's rows, on their way to `store_rows`.
  [[nodiscard]] View3<float> band_in(float* scratch, Index first) const;
  [[nodiscard]] Index band_rows() const { return 2 * lanes; }
  /// Also notes the band's level in each strip, so that only those on a window's slopes need be read for it again.
  void store_rows(View3<float> band, Index first, float* image) const;

  [[nodiscard]] StripLevel level_of(const float* image, const Windows& windows, Index strip) const;

  /// Of the image less `mean`, under the window. After all strips, `forward_across` finishes each block, and leaves
  /// it in the first `line_floats` of the scratch.
  void forward_down(const float* image, const Windows& windows, float mean, Index strip, float* spectrum,
                    float* scratch) const;
  void forward_across(const float* spectrum, Index block, float* scratch) const;

  /// After all blocks, `inverse_down` finishes each strip of the surface.
  void inverse_across(const float* spectrum, Index block, float* surface, float* scratch) const;
  StripPeak inverse_down(float* surface, Index strip, float* scratch) const;
  [[nodiscard]] reg::Summit summit_of(const float* surface, const StripPeak& peak) const;

  reg::Setup setup;
  Index lanes;
  Index blocks;
  Index strips;
  Index strip_floats;
  Index block_floats;
  Index frame_floats;
  Index line_floats;
  std::vector<float> mask;  ///< In strips.
  std::unique_ptr<LaneFft> down_forward;
  std::unique_ptr<LaneFft> down_inverse;
  std::unique_ptr<LaneFft> across_inverse;
};

}  // namespace raymill::cpu
