// What is done to projections before they are filtered, in either geometry.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

/// `sorting` is the last of `vo`'s three stages, alone.
enum class Stripes : std::uint8_t { none, vo, sorting, wavelet, double_flat };

/// The word that the option takes.
std::string_view name_of(Stripes stripes);

inline constexpr int widest_stripe_window = 201;

/// In the order in which the steps run, after flats and darks. Pixels are those of the detector, before binning.
struct StepOptions {
  /// A sample whose transmission exceeds its 3 x 3 median by this much takes that median.
  std::optional<double> zingers;

  Stripes stripes = Stripes::none;
  int stripe_window = 21;        ///< Columns of the median in `vo`, `sorting` and `double_flat`. Odd.
  int large_stripe_window = 61;  ///< Columns of the median with which `vo` finds dead and large stripes. Odd.
  double stripe_snr = 3;         ///< How far those must stand out.
  int wavelet_order = 5;         ///< Of the Daubechies wavelet.
  int wavelet_levels = 4;        ///< Stripes up to about 2^levels columns wide are removed.
  double wavelet_sigma = 1;      ///< The width of the damping, in cycles a scan.

  std::optional<double> delta_beta;  ///< Turns on Paganin's phase retrieval.
  /// The same from L = sqrt(pi wavelength distance delta / beta), in millimetres at the sample.
  std::optional<double> paganin_length;
  double unsharp = 0;        ///< Adds this much of the retrieved image less its Gaussian blur.
  double unsharp_sigma = 1;  ///< Of that blur, in pixels.

  /// Limits on the transmission whose logarithm is taken. With a lower one, no sample is repaired for being dark.
  std::optional<double> clip_low;
  std::optional<double> clip_high;
  bool logarithm = true;  ///< Off, the transmission itself is reconstructed.

  std::vector<double> polynomial;  ///< A line integral p becomes c0 + c1 p + c2 p^2 + ..., against beam hardening.
  int bin = 1;                     ///< Averages squares of this many pixels a side.
};

}  // namespace raymill
