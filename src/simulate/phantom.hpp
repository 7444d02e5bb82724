// A 3-D Shepp-Logan head, with the densities that make its features visible: skull 1, brain 0.2.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace raymill {

/// The head lies within 0.92 of the origin. Scans turn it about `y`.
struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// A whole line.
struct Ray {
  Vector3 point;
  Vector3 direction;  ///< Of length 1.
};

class Phantom {
 public:
  /// The level that cuts the most features.
  static constexpr double richest_y = -0.25;

  Phantom();

  [[nodiscard]] double value_at(const Vector3& point) const;
  [[nodiscard]] double line_integral(const Ray& ray) const;

  /// The same for a row of parallel rays, `step` apart, but far faster. `step` must cross the rays.
  void line_integrals(const Ray& first, const Vector3& step, std::span<float> sums) const;

 private:
  struct Ellipsoid {
    Vector3 centre;
    std::array<Vector3, 3> to_ball;  ///< The rows of the matrix that makes it a ball of radius 1.
    double density = 0;
  };

  std::vector<Ellipsoid> ellipsoids_;
};

}  // namespace raymill
