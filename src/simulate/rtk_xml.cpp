#include "simulate/rtk_xml.hpp"

#include <fmt/core.h>

namespace raymill {
namespace {

/// The axes along the detector's rows, along its columns and towards the source, and two points in their terms.
struct DetectorFrame {
  DetectorFrame(const ConeView& view, Index columns, Index rows)
      : along(normalised(view.column_step)),
        down(normalised(view.row_step)),
        normal(cross(along, down)),
        source(in_frame(view.source)),
        middle(in_frame(view.pixel((columns - 1) / 2.0, (rows - 1) / 2.0))) {}

  [[nodiscard]] Vector3 in_frame(const Vector3& point) const {
    return {dot(along, point), dot(down, point), dot(normal, point)};
  }

  Vector3 along;
  Vector3 down;
  Vector3 normal;
  Vector3 source;
  Vector3 middle;
};

std::string element(std::string_view name, double value) {
  return fmt::format("    <{0}>{1:.15g}</{0}>\n", name, value);
}

std::string matrix_row(const Vector3& linear, double constant) {
  return fmt::format("      {:.15g} {:.15g} {:.15g} {:.15g}\n", linear.x, linear.y, linear.z, constant);
}

/// Takes a point to (u w, v w, w). RTK refuses a view without it.
std::string matrix_of(const DetectorFrame& frame) {
  const Vector3 ray = frame.source - frame.middle;
  const auto row = [&](const Vector3& axis, double source, double offset) {
    return matrix_row(offset * frame.normal - ray.z * axis, ray.z * source - offset * frame.source.z);
  };
  return "    <Matrix>\n" + row(frame.along, frame.source.x, ray.x) + row(frame.down, frame.source.y, ray.y) +
         matrix_row(frame.normal, -frame.source.z) + "    </Matrix>\n";
}

}  // namespace

std::string rtk_xml(const Circle& circle, std::span<const double> degrees, Index columns, Index rows) {
  constexpr std::array zero{0.0};
  const DetectorFrame still(views_of(circle, zero).front(), columns, rows);
  std::string xml = "<?xml version=\"1.0\"?>\n<!DOCTYPE RTKGEOMETRY>\n<RTKThreeDCircularGeometry version=\"3\">\n";
  xml += element("SourceToIsocenterDistance", still.source.z) +
         element("SourceToDetectorDistance", still.source.z - still.middle.z) +
         element("SourceOffsetX", still.source.x) + element("SourceOffsetY", still.source.y) +
         element("ProjectionOffsetX", still.middle.x) + element("ProjectionOffsetY", still.middle.y) +
         element("InPlaneAngle", circle.roll) + element("OutOfPlaneAngle", circle.tilt);
  const std::vector<ConeView> views = views_of(circle, degrees);
  for (std::size_t view = 0; view < views.size(); ++view) {
    xml += "  <Projection>\n" + element("GantryAngle", degrees[view]) + matrix_of({views[view], columns, rows}) +
           "  </Projection>\n";
  }
  return xml + "</RTKThreeDCircularGeometry>\n";
}

}  // namespace raymill
