// Where the phantom stands in a cone beam.
#pragma once

#include <span>

#include "core/cone_view.hpp"
#include "raymill/simulate.hpp"
#include "simulate/phantom.hpp"

namespace raymill {

/// The phantom is centred on the origin.
class ConeScene {
 public:
  ConeScene(ConeGeometry geometry, const ConeSimulation& job);

  [[nodiscard]] Index views() const { return std::ssize(geometry_.views); }

  /// Millimetres in one of the phantom's units.
  [[nodiscard]] double scale() const { return scale_; }

  /// Per millimetre.
  [[nodiscard]] double skull_attenuation() const { return phantom_.skull_density() * attenuation_ / scale_; }

  /// The line integrals at the centres of one row's pixels.
  void project(Index view, Index row, std::span<float> sums) const;

 private:
  ConeGeometry geometry_;
  Phantom phantom_;
  double scale_;
  double attenuation_;  ///< Of density 1, per unit of the phantom's length.
};

}  // namespace raymill
