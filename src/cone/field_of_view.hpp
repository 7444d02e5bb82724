#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace raymill {

/// The voxels that every view sees: a cylinder round the axis, with a cone at each end.
struct FieldOfView {
  float radius;
  float top, top_slope;  ///< The greatest y on the axis, and how it falls with distance from there.
  float bottom, bottom_slope;
};

RM_FN bool field_contains(FieldOfView field, float x, float y, float z) {
  const float r = sqrtf(x * x + z * z);
  return r <= field.radius && y <= field.top - field.top_slope * r && y >= field.bottom + field.bottom_slope * r;
}

}  // namespace raymill
