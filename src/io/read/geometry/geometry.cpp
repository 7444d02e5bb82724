#include "io/read/geometry/geometry.hpp"

#include <numbers>

#include "core/fail.hpp"
#include "io/read/text.hpp"

namespace raymill {
namespace {

constexpr double radians = std::numbers::pi / 180;

Vector3 vector_of(const std::array<double, 3>& parts) { return {parts[0], parts[1], parts[2]}; }

/// Refuses the first of the options that is set.
void refuse_any(std::initializer_list<std::pair<const char*, bool>> options, std::string_view reason) {
  for (const auto& [name, is_set] : options) {
    if (is_set) reject("--{} {}", name, reason);
  }
}

void refuse_image_placement(const ImageOptions& image) {
  refuse_any({{"image-origin", image.origin.has_value()}, {"image-direction", image.direction.has_value()}},
             "applies only with RTK's XML as --geometry");
}

void refuse_detector_pose(const CircleOptions& circle, std::string_view reason) {
  refuse_any({{"center-row", circle.center_row.has_value()},
              {"roll", circle.roll.has_value()},
              {"tilt", circle.tilt.has_value()}},
             reason);
}

/// Whether the pitch is known. Sets its fact.
bool settle_pitch(FoundScan& found, const ScanOptions& options, const Grid& image) {
  if (options.image.spacing) found.pixel_size = {0, "--image-spacing"};
  if (!found.pixel_size && (options.image.as_rtk || (found.projections.grid && !options.geometry.empty()))) {
    found.pixel_size = {0, "as RTK reads the image"};
  }
  if (!found.pixel_size) {
    found.missing.emplace_back("the detector's pitch is unknown: give --pixel-size, such as 0.2mm");
    return false;
  }
  found.pixel_size->value = length(image.steps[0]);
  if (std::abs(length(image.steps[1]) / length(image.steps[0]) - 1) > 1e-9) {
    found.facts.push_back(
        {"row pitch", fmt::format("{:g} um", 1000 * length(image.steps[1])), found.pixel_size->origin});
  }
  return true;
}

/// Without jumps of a whole turn.
std::vector<double> source_angles(const std::vector<ConeView>& views) {
  std::vector<double> angles;
  for (const ConeView& view : views) {
    const double angle = std::atan2(view.source.x, view.source.z) / radians;
    angles.push_back(angles.empty() ? angle : angles.back() + std::remainder(angle - angles.back(), 360));
  }
  return angles;
}

void describe_first_view(FoundScan& found, const ConeGeometry& geometry, const std::string& origin) {
  if (geometry.parallel) return;
  const ConeView& view = geometry.views.front();
  const double depth = dot(view.source - view.first_pixel, normalised(cross(view.column_step, view.row_step)));
  found.facts.push_back(
      {"source", fmt::format("{:g} mm from the axis", std::hypot(view.source.x, view.source.z)), origin});
  found.facts.push_back({"detector", fmt::format("{:g} mm from the source", std::abs(depth)), origin});
}

bool is_xml(std::string_view contents) {
  const std::size_t start = contents.find_first_not_of(std::string_view("\xEF\xBB\xBF\xFF\xFE \t\r\n\0", 10));
  return start != std::string_view::npos && contents[start] == '<';
}

void require_upright(const Grid& image, const std::string& origin) {
  const Vector3 normal = normalised(cross(image.steps[0], image.steps[1]));
  if (!(std::abs(normal.z) > 1 - 1e-6)) {
    reject("the rows and columns of {} do not span the detector's plane; give --image-direction 1,0,0,0,1,0,0,0,1",
           origin);
  }
}

void refuse_circle_options(const ScanOptions& options) {
  constexpr std::string_view reason = "does not go with --geometry, which places every view itself";
  refuse_any({{"angles", !std::holds_alternative<std::monostate>(options.angles)},
              {"rotation", options.rotation.has_value()},
              {"source-distance", options.circle.source_distance.has_value()},
              {"detector-distance", options.circle.detector_distance.has_value()}},
             reason);
  refuse_detector_pose(options.circle, reason);
}

std::optional<ConeGeometry> from_file(FoundScan& found, const ScanOptions& options, const ImageStack& stack) {
  refuse_circle_options(options);
  const std::string name = options.geometry.string();
  const Shape shape = stack.source->shape();
  std::string contents = contents_of(options.geometry, "the geometry", limits::geometry_bytes);
  const bool is_rtk = is_xml(contents);
  ConeGeometry geometry = is_rtk ? parse_rtk_geometry(contents, name, stack.grid)
                                 : parse_cone_vectors(std::move(contents), options.geometry, shape);
  if (is_rtk) {
    require_upright(stack.grid, found.projections.origin);
  } else {
    refuse_image_placement(options.image);
    refuse_any({{"pixel-size", options.pixel_size.has_value()}, {"image-spacing", options.image.spacing.has_value()}},
               "does not go with cone_vec rows, which hold the pitch");
  }
  if (std::ssize(geometry.views) != shape[0]) {
    reject("{} has {} views, but {} has {} projections", name, geometry.views.size(), found.projections.origin,
           shape[0]);
  }
  found.angles = {source_angles(geometry.views), name};
  found.facts.push_back(
      {"geometry",
       fmt::format("{} beam, {}", geometry.parallel ? "parallel" : "cone", is_rtk ? "RTK XML" : "ASTRA cone_vec"),
       name});
  describe_first_view(found, geometry, name + ", first view");
  if (!is_rtk) {
    found.pixel_size = {length(geometry.views.front().column_step), name};
    return geometry;
  }
  if (!settle_pitch(found, options, stack.grid)) return std::nullopt;
  found.facts.push_back({"first pixel", fmt::format("{:g}, {:g} mm", stack.grid.origin.x, stack.grid.origin.y),
                         options.image.origin     ? "--image-origin"
                         : found.projections.grid ? found.projections.origin
                                                  : "a centred image"});
  return geometry;
}

FoundCircle with_options(FoundCircle circle, const CircleOptions& options) {
  const auto take = [](std::optional<Found<double>>& value, const std::optional<double>& given, const char* name) {
    if (given && !std::isfinite(*given)) reject("{} is {}", name, *given);
    if (given) value = {*given, name};
  };
  take(circle.source_distance, options.source_distance, "--source-distance");
  take(circle.detector_distance, options.detector_distance, "--detector-distance");
  take(circle.center_row, options.center_row, "--center-row");
  take(circle.roll, options.roll, "--roll");
  take(circle.tilt, options.tilt, "--tilt");
  if (!circle.source_distance || !circle.detector_distance) {
    reject("a cone beam needs both --source-distance, to the axis, and --detector-distance, from the source");
  }
  const auto& [source, source_origin] = *circle.source_distance;
  const auto& [detector, detector_origin] = *circle.detector_distance;
  if (source <= 0 || detector < source) {
    reject("the axis, {:g} mm from the source ({}), must lie between it and the detector, {:g} mm from the source ({})",
           source, source_origin, detector, detector_origin);
  }
  return circle;
}

/// Moves the source and detector of a view at `degrees` together, off the plain circle.
ConeView moved(const ConeView& view, double degrees, const Vector3& shift, double tilt) {
  const auto on_gantry = [&](const Vector3& point) { return turned(point, {0, 1, 0}, degrees * radians); };
  const auto tilted = [&](const Vector3& point) { return turned(point, on_gantry({1, 0, 0}), tilt * radians); };
  return {tilted(view.source + on_gantry(shift)), tilted(view.first_pixel + on_gantry(shift)), tilted(view.column_step),
          tilted(view.row_step)};
}

std::optional<ConeGeometry> from_circle(FoundScan& found, const ScanOptions& options, const ImageStack& stack) {
  refuse_image_placement(options.image);
  const FoundCircle stated = with_options(found.circle.value_or(FoundCircle{}), options.circle);
  const Shape shape = stack.source->shape();
  found.facts.push_back({"geometry", "cone beam on a circle", found.circle ? found.format.origin : "the distances"});
  const auto told = [&](const char* name, const std::optional<Found<double>>& value, const char* form,
                        double absent = 0) {
    if (value) found.facts.push_back({name, fmt::format(fmt::runtime(form), value->value + 0.0), value->origin});
    return value ? value->value : absent;
  };
  const Circle circle{.source_distance = told("source", stated.source_distance, "{:.8g} mm from the axis"),
                      .detector_distance = told("detector", stated.detector_distance, "{:.8g} mm from the source"),
                      .column_pitch = length(stack.grid.steps[0]),
                      .row_pitch = length(stack.grid.steps[1]),
                      .center = told("beam column", stated.center, "{:g}", middle_of(shape[2])),
                      .center_row = told("center row", stated.center_row, "{:g}", middle_of(shape[1])),
                      .roll = told("roll", stated.roll, "{:g} degrees"),
                      .tilt = told("tilt", stated.tilt, "{:g} degrees")};
  const double axis_offset = told("axis offset", stated.axis_offset, "{:g} mm");
  const double axis_tilt = told("axis tilt", stated.axis_tilt, "{:g} degrees");
  if (!settle_pitch(found, options, stack.grid)) return std::nullopt;

  const std::vector<double>& angles = found.angles->value;
  ConeGeometry geometry{.views = views_of(circle, angles),
                        .center_stated = axis_offset != 0 || circle.center != middle_of(shape[2])};
  if (axis_offset == 0 && axis_tilt == 0) return geometry;
  const Vector3 shift = turned({-axis_offset, 0, 0}, {0, 0, 1}, circle.roll * radians);
  for (Index view = 0; view < shape[0]; ++view) {
    geometry.views[view] = moved(geometry.views[view], angles[view], shift, axis_tilt);
  }
  return geometry;
}

}  // namespace

Grid image_grid(const FoundScan& found, const ScanOptions& options) {
  const ImageOptions& image = options.image;
  const std::optional<Grid>& stored = found.projections.grid;
  Grid grid = stored.value_or(Grid{.steps = {Vector3{1, 0, 0}, Vector3{0, 1, 0}, Vector3{0, 0, 1}}});
  const Shape shape = found.projections.source->shape();
  grid.size = {shape[2], shape[1], shape[0]};
  if (options.pixel_size || (found.pixel_size && !stored)) {
    // The origin keeps its place among the pixels, so that a centred image stays centred.
    const double across = found.pixel_size->value / length(grid.steps[0]);
    const double down =
        options.pixel_size.value_or(found.row_pitch.value_or(found.pixel_size->value)) / length(grid.steps[1]);
    grid.origin = {across * grid.origin.x, down * grid.origin.y, grid.origin.z};
    grid.steps = {across * grid.steps[0], down * grid.steps[1], grid.steps[2]};
  }
  for (int axis = 0; axis < 3; ++axis) {
    Vector3& step = grid.steps.at(axis);
    const double spacing = image.spacing ? image.spacing->at(axis) : length(step);
    if (axis < 2 && !std::isnormal(spacing)) reject("--image-spacing has a length of {}", spacing);
    if (const auto& matrix = image.direction) {
      step = spacing * Vector3{matrix->at(axis), matrix->at(3 + axis), matrix->at(6 + axis)};
    } else if (image.spacing) {
      step = spacing * normalised(step);
    }
  }
  if (!stored && !image.as_rtk) grid.origin = grid.voxel(-middle_of(shape[2]), -middle_of(shape[1]), 0);
  if (image.origin) grid.origin = vector_of(*image.origin);
  return grid;
}

std::optional<ConeGeometry> cone_geometry(FoundScan& found, const ScanOptions& options, const ImageStack& stack) {
  if (!options.geometry.empty()) return from_file(found, options, stack);
  if (found.circle || asks_for_cone_beam(options)) return from_circle(found, options, stack);
  constexpr std::string_view reason = "applies to a cone beam; give --source-distance and --detector-distance";
  refuse_detector_pose(options.circle, reason);
  refuse_any({{"image-spacing", options.image.spacing.has_value()}}, reason);
  refuse_image_placement(options.image);
  return std::nullopt;
}

}  // namespace raymill
