// Plain differences between lines. Unlike the octaves' scores, they count what fails to match as well as what matches.
#pragma once

#include <vector>

#include "center/junctions.hpp"
#include "center/lines.hpp"

namespace raymill::center {

/// Sums of squares over pairs of lines, each about its own straight line, which an uneven beam can add.
struct Misfit {
  void add(std::span<const float> one, std::span<const float> other);

  /// 0 for equal lines, and about 1 for unrelated ones.
  [[nodiscard]] double share() const { return energy > 0 ? difference / energy : 0; }

  double difference = 0;
  double energy = 0;
};

/// The views that have nothing in common with their neighbours, such as a blank frame or a flat, in order.
/// `lines` are (view, band, column), and views further apart than `reach` radians are no neighbours.
std::vector<Index> stray_views(const View3<float>& lines, const std::vector<Junction>& junctions, double reach);

/// In the columns that both sides of the axis have.
struct MirrorFit {
  Misfit opposite;
  Misfit adjacent;  ///< What noise and one step of rotation alone give.

  [[nodiscard]] bool is_close() const { return opposite.share() <= 2 * adjacent.share() + 0.01; }
  [[nodiscard]] bool is_far() const { return opposite.share() > 2 * adjacent.share() + 0.15; }
};

/// `axes` has the axis's column in each band.
MirrorFit mirror_fit(const View3<float>& lines, const std::vector<Junction>& junctions, std::span<const double> axes);

}  // namespace raymill::center
