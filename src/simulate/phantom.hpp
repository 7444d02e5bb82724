// A 3-D Shepp-Logan head. Scans turn it about `y`.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/cone_view.hpp"
#include "raymill/simulate.hpp"

namespace raymill {

/// A whole line.
struct Ray {
  Vector3 point;
  Vector3 direction;  ///< Of length 1.
};

class Phantom {
 public:
  /// The level that cuts the most features.
  static constexpr double richest_y = -0.25;

  /// The head lies within this of the origin.
  static constexpr double reach = 0.92;

  /// Scans multiply the `contrast` densities by this, per unit of the head's length. The darkest ray then keeps about
  /// a sixth of the beam, as in a well-planned scan.
  static constexpr double attenuation = 3;

  explicit Phantom(Densities densities = Densities::contrast);

  [[nodiscard]] double skull_density() const { return ellipsoids_.front().density; }

  [[nodiscard]] double value_at(const Vector3& point) const;
  [[nodiscard]] double line_integral(const Ray& ray) const;

  /// The same for a row of parallel rays, `step` apart, but far faster. `step` must cross the rays.
  void line_integrals(const Ray& first, const Vector3& step, std::span<float> sums) const;

  /// And for a fan of rays from `source` through a row of points, `step` apart.
  void fan_integrals(const Vector3& source, const Vector3& first_point, const Vector3& step,
                     std::span<float> sums) const;

 private:
  struct Ellipsoid {
    Vector3 centre;
    std::array<Vector3, 3> to_ball;  ///< The rows of the matrix that makes it a ball of radius 1.
    double density = 0;
  };

  std::vector<Ellipsoid> ellipsoids_;
};

}  // namespace raymill
