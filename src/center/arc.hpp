// The arc that a parallel beam's views cover, from how their moments rise and fall. It needs no axis.
#pragma once

#include <span>
#include <string>

#include "center/lines.hpp"

namespace raymill::center {

inline constexpr Index views_for_arc = 32;

struct ArcFit {
  /// With right angles, 99% of random phantoms gave under 1.6. The most of 960 was 3, with a drift of 2 pixels.
  [[nodiscard]] bool is_likely() const { return evidence > 2; }
  [[nodiscard]] bool is_sure() const { return evidence > 3.5; }
  [[nodiscard]] std::string text() const;

  double stated = 0;    ///< Degrees, with one step beyond the last view.
  double degrees = 0;   ///< What fits best.
  double evidence = 0;  ///< Against the stated arc: the log of how many times better, summed over three moments.
};

/// The degrees that `angles`, in radians, cover.
double arc_of(std::span<const double> angles);

/// `places` in `lines` (view, band, column) hold the scan's `views`. `angles` are the radians of all its views.
ArcFit fit_arc(const View3<float>& lines, std::span<const Index> places, std::span<const Index> views,
               std::span<const double> angles);

}  // namespace raymill::center
