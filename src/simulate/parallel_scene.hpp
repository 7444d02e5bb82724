// Where the phantom stands in a parallel beam.
#pragma once

#include <span>
#include <vector>

#include "raymill/simulate.hpp"
#include "simulate/phantom.hpp"

namespace raymill {

/// The phantom fills the field of view, and the middle row of a thin scan cuts its richest level.
class ParallelScene {
 public:
  explicit ParallelScene(const ParallelSimulation& job);

  [[nodiscard]] double center() const { return center_; }

  /// Per pixel.
  [[nodiscard]] double skull_attenuation() const;

  /// The line integrals at the centres of one row's pixels.
  void project(double degrees, Index row, std::span<float> sums) const;

  /// What a perfect reconstruction of that row holds: each voxel's mean attenuation per pixel, row by row.
  [[nodiscard]] std::vector<float> slice(Index row) const;

 private:
  Phantom phantom_;
  Index columns_;
  double center_;
  double pixel_;    ///< In the phantom's units.
  double first_y_;  ///< The level of row 0.
};

}  // namespace raymill
