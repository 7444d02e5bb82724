// What the views cover together: how much each counts, and which voxels they all see.
#pragma once

#include <string>
#include <vector>

#include "cone/detector.hpp"
#include "cone/field_of_view.hpp"
#include "cone/formulas.hpp"
#include "raymill/cone.hpp"

namespace raymill {

enum class Arcs : std::uint8_t { enough_for_fdk, any };

struct Orbit {
  /// Throws if FDK cannot reconstruct it. Where the arc is too short but `taken` allows that, only the field is of use.
  Orbit(const Detector& detector, const ConeOptions& options, Arcs taken = Arcs::enough_for_fdk);

  std::vector<double> arcs;  ///< Each view's share, in radians of a whole turn.
  Redundancy redundancy;
  double first_angle = 0;  ///< Of a short scan.
  double low_fan = 0;      ///< The fan angles of the detector's edges that all views reach.
  double high_fan = 0;

  FieldOfView field{};
  double radius = 0;  ///< Of the field of view, with its outer pixels whole, as are its ends on the axis.
  double bottom = 0;
  double top = 0;
  double short_side = 0;  ///< Columns from the axis to the nearer edge.

  std::string weights;  ///< Which were chosen, for the report.
  std::vector<std::string> warnings;
};

}  // namespace raymill
