#include "core/cone_view.hpp"

#include <numbers>

namespace raymill {

Vector3 turned(const Vector3& point, const Vector3& axis, double radians) {
  const Vector3 along = dot(point, axis) * axis;
  return along + std::cos(radians) * (point - along) + std::sin(radians) * cross(axis, point);
}

std::vector<ConeView> views_of(const Circle& circle, std::span<const double> degrees) {
  constexpr double radians = std::numbers::pi / 180;
  const auto on_detector = [&](const Vector3& step) {
    return turned(turned(step, {0, 0, 1}, circle.roll * radians), {1, 0, 0}, circle.tilt * radians);
  };
  const Vector3 column_step = on_detector({circle.column_pitch, 0, 0});
  const Vector3 row_step = on_detector({0, circle.row_pitch, 0});
  const Vector3 first_pixel = Vector3{0, 0, circle.source_distance - circle.detector_distance} -
                              circle.center * column_step - circle.center_row * row_step;
  std::vector<ConeView> views;
  for (const double angle : degrees) {
    const auto on_gantry = [&](const Vector3& point) { return turned(point, {0, 1, 0}, angle * radians); };
    views.push_back({on_gantry({0, 0, circle.source_distance}), on_gantry(first_pixel), on_gantry(column_step),
                     on_gantry(row_step)});
  }
  return views;
}

}  // namespace raymill
