#include "simulate/cone_scene.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace raymill {
namespace {

Vector3 normal_of(const ConeView& view) { return normalised(cross(view.column_step, view.row_step)); }

/// The radius of the ball that every view holds between its first and last columns.
double field_radius(const ConeGeometry& geometry, Index columns) {
  double radius = std::numeric_limits<double>::infinity();
  for (const ConeView& view : geometry.views) {
    for (const double edge : {-0.5, columns - 0.5}) {
      const Vector3 point = view.pixel(edge, 0);
      const Vector3 ray = geometry.parallel ? normal_of(view) : point - view.source;
      radius = std::min(radius, std::abs(dot(point, normalised(cross(ray, view.row_step)))));
    }
  }
  return radius;
}

double attenuation_of(const ConeSimulation& job, double scale) {
  if (job.densities == Densities::contrast) return Phantom::attenuation;
  return job.type == DataType::uint16 ? 1 : scale;
}

}  // namespace

ConeScene::ConeScene(ConeGeometry geometry, const ConeSimulation& job)
    : geometry_(std::move(geometry)),
      phantom_(job.densities),
      scale_(job.scale.value_or(field_radius(geometry_, job.columns))),
      attenuation_(attenuation_of(job, scale_)) {
  if (scale_ <= 0) reject("the axis lies on the detector's edge, so there is no field of view to fill; give --scale");
  for (const ConeView& view : geometry_.views) {
    if (!geometry_.parallel && length(view.source) <= Phantom::reach * scale_) {
      reject("the phantom reaches {:g} mm from the origin, and the source is only {:g} mm away; give a smaller --scale",
             Phantom::reach * scale_, length(view.source));
    }
  }
}

void ConeScene::project(Index view, Index row, std::span<float> sums) const {
  const ConeView& pose = geometry_.views[view];
  const Vector3 first = 1 / scale_ * pose.pixel(0, row);
  const Vector3 step = 1 / scale_ * pose.column_step;
  if (geometry_.parallel) {
    phantom_.line_integrals({first, normal_of(pose)}, step, sums);
  } else {
    phantom_.fan_integrals(1 / scale_ * pose.source, first, step, sums);
  }
  for (float& sum : sums) sum *= static_cast<float>(attenuation_);
}

}  // namespace raymill
