// Where the source and the detector are for each view of a cone-beam scan.
//
// The frame is RTK's: millimetres, with the rotation axis along y through the origin. At angle 0 the source is on the
// positive z axis and columns run along x; a positive angle turns the source towards positive x.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  friend Vector3 operator+(const Vector3& a, const Vector3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector3 operator-(const Vector3& a, const Vector3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector3 operator*(double s, const Vector3& a) { return {s * a.x, s * a.y, s * a.z}; }
};

inline double dot(const Vector3& a, const Vector3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline Vector3 normalised(const Vector3& a) { return 1 / length(a) * a; }
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// `point` turned right-handedly about a unit `axis` through the origin.
Vector3 turned(const Vector3& point, const Vector3& axis, double radians);

struct ConeView {
  Vector3 source;
  Vector3 first_pixel;  ///< The centre of column 0, row 0.
  Vector3 column_step;
  Vector3 row_step;

  [[nodiscard]] Vector3 pixel(double column, double row) const {
    return first_pixel + column * column_step + row * row_step;
  }
};

struct ConeGeometry {
  std::vector<ConeView> views;
  bool parallel = false;       ///< Rays run along the detector's normal, and `source` only says from which side.
  bool center_stated = false;  ///< The input says where the axis is, rather than leaving it in the middle.
};

/// A scanner as its makers describe it.
struct Circle {
  double source_distance = 0;    ///< From the source to the axis.
  double detector_distance = 0;  ///< From the source to the detector.
  double column_pitch = 0;
  double row_pitch = 0;
  double center = 0;      ///< The column and row that the ray through the origin meets.
  double center_row = 0;  ///< Rows run towards positive y.
  double roll = 0;        ///< Degrees that the detector is turned about that ray, as RTK's `InPlaneAngle`.
  double tilt = 0;        ///< Degrees that it leans about that row; higher rows lean towards the source.
};

std::vector<ConeView> views_of(const Circle& circle, std::span<const double> degrees);

/// Voxel (i, j, k) is centred on `origin` + i `steps[0]` + j `steps[1]` + k `steps[2]`. As in RTK, j counts slices.
struct Grid {
  std::array<Index, 3> size{};
  Vector3 origin;
  std::array<Vector3, 3> steps;

  [[nodiscard]] Vector3 voxel(double i, double j, double k) const {
    return origin + i * steps[0] + j * steps[1] + k * steps[2];
  }

  /// As volumes are indexed here: (slice, row, column) is (j, k, i).
  [[nodiscard]] Shape shape() const { return {size[1], size[2], size[0]}; }
};

}  // namespace raymill
