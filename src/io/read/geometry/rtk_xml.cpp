// RTK's geometry XML.
#include <pugixml.hpp>

#include <array>
#include <numbers>

#include "core/fail.hpp"
#include "io/read/geometry/geometry.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

/// Millimetres and degrees. Each holds until the file gives it again.
struct Parameters {
  double source_distance = 0;
  double detector_distance = 0;
  double gantry = 0;
  double out_of_plane = 0;
  double in_plane = 0;
  double source_x = 0;
  double source_y = 0;
  double detector_x = 0;
  double detector_y = 0;
  double cylinder_radius = 0;
  std::vector<double> matrix;

  [[nodiscard]] bool is_parallel() const { return detector_distance == 0; }

  /// From the frame that turns with the gantry to the fixed one.
  [[nodiscard]] Vector3 fixed(const Vector3& point) const {
    constexpr double radians = std::numbers::pi / 180;
    return turned(turned(turned(point, {0, 0, 1}, in_plane * radians), {1, 0, 0}, out_of_plane * radians), {0, 1, 0},
                  gantry * radians);
  }
};

constexpr std::array<std::pair<std::string_view, double Parameters::*>, 11> members{{
    {"sourcetoisocenterdistance", &Parameters::source_distance},
    {"sourcetodetectordistance", &Parameters::detector_distance},
    {"gantryangle", &Parameters::gantry},
    {"angle", &Parameters::gantry},
    {"outofplaneangle", &Parameters::out_of_plane},
    {"inplaneangle", &Parameters::in_plane},
    {"sourceoffsetx", &Parameters::source_x},
    {"sourceoffsety", &Parameters::source_y},
    {"projectionoffsetx", &Parameters::detector_x},
    {"projectionoffsety", &Parameters::detector_y},
    {"radiuscylindricaldetector", &Parameters::cylinder_radius},
}};

/// Maps (x, y, z, 1) to (uw, vw, w), row by row.
std::array<double, 12> matrix_of(const Parameters& view) {
  const Vector3 depth = view.is_parallel() ? Vector3{} : view.fixed({0, 0, 1});
  const double depth_offset = view.is_parallel() ? 1 : -view.source_distance;
  const double scale = view.is_parallel() ? 1 : -view.detector_distance;
  const auto row = [&](const Vector3& axis, double source, double detector) {
    if (view.is_parallel()) source = 0;
    return std::pair(scale * view.fixed(axis) + (source - detector) * depth,
                     -scale * source + (source - detector) * depth_offset);
  };
  const auto [u, u_offset] = row({1, 0, 0}, view.source_x, view.detector_x);
  const auto [v, v_offset] = row({0, 1, 0}, view.source_y, view.detector_y);
  return {u.x, u.y, u.z, u_offset, v.x, v.y, v.z, v_offset, depth.x, depth.y, depth.z, depth_offset};
}

void check(const Parameters& view, const std::string& name, std::size_t number) {
  constexpr double tolerance = 0.001;  // RTK's.
  if (view.cylinder_radius != 0) {
    reject("{} describes a cylindrical detector, of radius {:g} mm; raymill reconstructs only from flat ones", name,
           view.cylinder_radius);
  }
  if (view.matrix.empty()) reject("{}: projection {} has no Matrix", name, number);
  const std::array<double, 12> computed = matrix_of(view);
  for (std::size_t index = 0; index < computed.size(); ++index) {
    if (std::abs(view.matrix[index] - computed.at(index)) <= tolerance) continue;
    reject("{}: the Matrix of projection {} disagrees with its parameters: number {} of 12 is {}, but they give {}",
           name, number, index + 1, view.matrix[index], computed.at(index));
  }
}

ConeView view_of(const Parameters& view, const Grid& image) {
  const double source = view.is_parallel() && view.source_distance == 0 ? 1 : view.source_distance;
  const double detector = view.is_parallel() ? -source : source - view.detector_distance;
  return {view.fixed({view.source_x, view.source_y, source}),
          view.fixed({image.origin.x + view.detector_x, image.origin.y + view.detector_y, detector}),
          view.fixed({image.steps[0].x, image.steps[0].y, 0}), view.fixed({image.steps[1].x, image.steps[1].y, 0})};
}

std::vector<double> numbers_in(const pugi::xml_node& element, std::size_t count, const std::string& name) {
  std::vector<double> numbers;
  for (const std::string& word : split(element.text().get(), " \t\r\n")) {
    const std::optional<double> number = number_in(word, contains(word, ",") ? ',' : '.');
    if (!number) reject("{}: \"{:.40}\" in {} is not a finite number", name, word, element.name());
    numbers.push_back(*number);
  }
  if (numbers.size() != count) reject("{}: {} has {} numbers, not {}", name, element.name(), numbers.size(), count);
  return numbers;
}

void take(const pugi::xml_node& element, const std::string& name, Parameters& view) {
  const std::string tag = lower_case(element.name());
  if (tag == "matrix") view.matrix = numbers_in(element, 12, name);
  for (const auto& [known, member] : members) {
    if (tag == known) view.*member = numbers_in(element, 1, name).front();
  }
}

pugi::xml_node root_of(pugi::xml_document& document, std::string_view xml, const std::string& name) {
  const pugi::xml_parse_result result = document.load_buffer(xml.data(), xml.size());
  if (!result) reject("{} is not well-formed XML, at byte {}: {}", name, result.offset, result.description());
  const pugi::xml_node root = document.document_element();
  if (lower_case(root.name()) != "rtkthreedcirculargeometry") {
    reject("{} is not an RTK geometry: its root is <{:.40}>, not <RTKThreeDCircularGeometry>", name, root.name());
  }
  const std::string_view version = without_blanks(root.attribute("version").value());
  if (version != "2" && version != "3") {
    reject("{} is version \"{:.20}\" of RTK's geometry; raymill reads versions 2 and 3", name, version);
  }
  return root;
}

}  // namespace

ConeGeometry parse_rtk_geometry(std::string_view xml, const std::string& name, const Grid& image) {
  pugi::xml_document document;
  ConeGeometry geometry{.center_stated = true};
  Parameters view;
  for (const pugi::xml_node& element : root_of(document, xml, name).children()) {
    take(element, name, view);
    if (lower_case(element.name()) != "projection") continue;
    for (const pugi::xml_node& inner : element.children()) take(inner, name, view);
    check(view, name, geometry.views.size());
    if (geometry.views.empty()) geometry.parallel = view.is_parallel();
    if (geometry.parallel != view.is_parallel()) {
      reject("{} mixes parallel and cone beams: SourceToDetectorDistance is {:g} first at projection {}", name,
             view.detector_distance, geometry.views.size());
    }
    geometry.views.push_back(view_of(view, image));
  }
  return geometry;
}

}  // namespace raymill
