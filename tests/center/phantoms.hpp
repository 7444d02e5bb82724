// Random ellipsoids whose line integrals are exact, seen by a flawed detector.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "core/cone_view.hpp"
#include "raymill/raymill.hpp"

namespace raymill::test {

using Random = std::mt19937_64;

double uniform(Random& random, double low, double high);

struct Phantom {
  Shape shape{};
  std::vector<float> values;
  CenterJob job;

  [[nodiscard]] ScanArrays arrays() const {
    return {.projections = {.data = values.data(), .type = DataType::float32, .shape = shape}};
  }
};

/// `views` angles from a random start, with or without the end point.
std::vector<double> random_arc(Random& random, Index views, double degrees);

/// A body from 0.4 to 1.5 times as wide as the detector, with 3 to 24 inclusions. `slope` tilts the axis.
Phantom parallel_phantom(Random& random, const Shape& shape, const std::vector<double>& angles, double center,
                         double slope = 0);

/// The same on a circle, whose pitch is 1 mm. The job states only its distances and angles.
Phantom cone_phantom(Random& random, const Shape& shape, const std::vector<double>& angles, const Circle& circle);

/// Scales the values, and adds the noise of 3,000 to 100,000 photons, faint and strong stripes, zingers, a level of air
/// and a drifting beam.
void add_flaws(Random& random, Phantom& phantom);

/// Nothing if the search has no confident answer.
std::optional<CenterEstimate> search(const Phantom& phantom);

}  // namespace raymill::test
