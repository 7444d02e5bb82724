#include "cone/orbit.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

#include "core/fail.hpp"
#include "filter/gap_weights.hpp"

namespace raymill {
namespace {

using std::numbers::pi;
constexpr double degrees = 180 / pi;
constexpr double endless = std::numeric_limits<double>::max();

void find_fan(const Detector& detector, Orbit& orbit) {
  orbit.low_fan = -pi;
  orbit.high_fan = pi;
  for (const DetectorFrame& frame : detector.frames) {
    // The arctangent is dear, and keeps the order of its arguments.
    double low = -endless;
    double high = endless;
    for (const double row : {0.0, double(detector.rows - 1)}) {
      const double first = frame.fan_tangent(0, row);
      const double last = frame.fan_tangent(double(detector.columns - 1), row);
      low = std::max(low, std::min(first, last));
      high = std::min(high, std::max(first, last));
    }
    const double offset = frame.fan_offset();
    orbit.low_fan = std::max(orbit.low_fan, std::atan(low) + offset);
    orbit.high_fan = std::min(orbit.high_fan, std::atan(high) + offset);
  }
  if (orbit.low_fan >= 0 || orbit.high_fan <= 0) {
    reject(
        "the rotation axis misses the detector in some views or rows: it falls near column {:.1f}, and the columns are "
        "0 to "
        "{}; check the geometry's offsets and the image's origin",
        std::round(detector.axis_column() * 10) / 10 + 0.0, detector.columns - 1);
  }
}

bool is_displaced(const Orbit& orbit, const ConeOptions& options) {
  if (options.displaced != Choice::automatic) return options.displaced == Choice::on;
  // These weights add noise, so a small offset does without.
  const double least_offset = options.as_rtk ? 0.025 : 0.05;
  return std::abs(orbit.low_fan + orbit.high_fan) / 2 >= least_offset * (orbit.high_fan - orbit.low_fan);
}

void weigh_short_scan(const GapWeights& gaps, Arcs taken, Orbit& orbit) {
  const double arc = 2 * pi - gaps.widest.size;
  const double needed = pi + 2 * std::min(-orbit.low_fan, orbit.high_fan);
  const std::string facts =
      fmt::format("the views cover {:.1f} degrees, and this fan needs {:.1f} (180 and its own {:.1f})", arc * degrees,
                  needed * degrees, (needed - pi) * degrees);
  // Scanners often stop a little short, which harms only the rim of the field.
  if (taken == Arcs::enough_for_fdk && arc - pi < (needed - pi) / 2) reject("the arc is too short: {}", facts);
  if (arc < needed) {
    orbit.warnings.push_back(fmt::format("{}, so only the inner {:.0f}% of the field's radius is complete", facts,
                                         100 * (arc - pi) / (needed - pi)));
  }
  orbit.redundancy = {Redundancy::Kind::short_scan, float((arc - pi) / 2)};
  orbit.first_angle = gaps.widest.end;
  orbit.weights = fmt::format("gap, cosine and Parker's, for a short scan of {:.1f} degrees", arc * degrees);
}

void weigh(const Detector& detector, const ConeOptions& options, Arcs taken, Orbit& orbit) {
  std::vector<double> angles(detector.frames.size());
  std::ranges::transform(detector.frames, angles.begin(), &DetectorFrame::angle);
  GapWeights gaps = gap_weights(angles, 2 * pi);
  const bool displaced = is_displaced(orbit, options);
  // Evenly spread views are a whole turn however few they are. A narrow gap is better bridged than made a short scan
  // where that would cost a displaced detector its field.
  const bool wide_gap = gaps.widest.size * degrees >= options.short_gap && gaps.widest.size > 2.01 * gaps.usual;
  const double elsewhere = gaps.missing - (gaps.widest.size - gaps.usual);
  const bool short_scan = wide_gap || (std::abs(elsewhere) < 1e-9 && gaps.missing > 0 && !displaced && !options.as_rtk);

  orbit.weights = "gap and cosine";
  if (detector.parallel && (short_scan || !displaced)) {
    gaps = gap_weights(angles, pi);
    if (taken == Arcs::enough_for_fdk && gaps.missing > 0)
      reject("the arc is too short: parallel views cover {:.1f} of 180 degrees", (pi - gaps.missing) * degrees);
    for (double& arc : gaps.weights) arc *= 2;
  } else if (short_scan) {
    weigh_short_scan(gaps, taken, orbit);
    gaps.weights = gap_weights(angles, 2 * pi, Wedges::bridge_all_but_widest).weights;
    gaps.missing = elsewhere;
  } else {
    if (gaps.missing > 0) gaps.weights = gap_weights(angles, 2 * pi, Wedges::bridge).weights;
    if (displaced) {
      const bool long_side_high = orbit.high_fan > -orbit.low_fan;
      orbit.redundancy = {Redundancy::Kind::displaced, float(long_side_high ? -orbit.low_fan : -orbit.high_fan)};
      orbit.weights = "gap, cosine and a displaced detector's";
    }
  }
  if (short_scan && displaced) {
    orbit.warnings.emplace_back(
        "the detector is off the axis but the scan is short, so the field of view is its short side's");
  }
  if (gaps.missing > 1e-9) {
    orbit.warnings.push_back(fmt::format("views are missing over {:.1f} degrees of the arc", gaps.missing * degrees));
  }
  orbit.arcs = std::move(gaps.weights);
}

struct Lid {
  double y;  ///< On the axis.
  double slope;
};

/// The plane through the source and one row.
Lid lid_of(const DetectorFrame& frame, double row) {
  const Vector3 pixel = frame.pixel(0, row);
  const Vector3 normal = cross(frame.across, pixel - frame.source);
  return {pixel.y + (normal.x * pixel.x + normal.z * pixel.z) / normal.y,
          length({normal.x / normal.y, 0, normal.z / normal.y})};
}

/// How far from the axis a pixel's ray passes, with the sign of its fan angle.
double miss_distance(const DetectorFrame& frame, double column, double row) {
  const Vector3 pixel = frame.pixel(column, row);
  const Vector3 ray = pixel - frame.source;
  return (pixel.z * ray.x - pixel.x * ray.z) / length({ray.x, 0, ray.z});
}

void find_field(const Detector& detector, Orbit& orbit) {
  const auto last_row = double(detector.rows - 1);
  double low_reach = endless;
  double high_reach = endless;
  double distance = endless;
  Lid top{endless, 0};
  Lid bottom{-endless, 0};
  for (const DetectorFrame& frame : detector.frames) {
    for (const double row : {0.0, last_row}) {
      const auto [low, high] =
          std::minmax({miss_distance(frame, 0, row), miss_distance(frame, double(detector.columns - 1), row)});
      low_reach = std::min(low_reach, -low);
      high_reach = std::min(high_reach, high);
    }
    const Lid lower = lid_of(frame, frame.y_per_row > 0 ? 0 : last_row);
    const Lid upper = lid_of(frame, frame.y_per_row > 0 ? last_row : 0);
    top = {std::min(top.y, upper.y), std::max(top.slope, upper.slope)};
    bottom = {std::max(bottom.y, lower.y), std::max(bottom.slope, lower.slope)};
    distance = std::min(distance, frame.source_distance);
  }
  const auto [pixel_width, pixel_height] = detector.pixel_at_axis();
  const bool displaced = orbit.redundancy.kind == Redundancy::Kind::displaced;
  const auto wider_if_displaced = [&](double a, double b) { return displaced ? std::max(a, b) : std::min(a, b); };
  orbit.radius = distance * std::tan(wider_if_displaced(-orbit.low_fan, orbit.high_fan)) + pixel_width / 2;
  orbit.bottom = bottom.y - pixel_height / 2;
  orbit.top = top.y + pixel_height / 2;
  orbit.short_side = distance * std::tan(std::min(-orbit.low_fan, orbit.high_fan)) / pixel_width;
  const double slack = detector.rows == 1 ? pixel_height / 2 : 1e-3 * pixel_height;
  orbit.field = {float(wider_if_displaced(low_reach, high_reach)), float(top.y + slack), float(top.slope),
                 float(bottom.y - slack), float(bottom.slope)};
}

void require_circle(const Detector& detector) {
  if (detector.parallel) return;
  const auto [lowest, highest] =
      std::ranges::minmax(detector.frames, {}, [](const DetectorFrame& frame) { return frame.source.y; });
  const double travel = highest.source.y - lowest.source.y;
  const double height = double(detector.rows) * detector.pixel_at_axis()[1];
  if (travel > height / 2 && travel > 0.01 * lowest.source_distance) {
    reject("the source moves {:.4g} mm along the axis, and a view is {:.4g} mm high; helical scans are not supported",
           travel, height);
  }
}

}  // namespace

Orbit::Orbit(const Detector& detector, const ConeOptions& options, Arcs taken) {
  require_circle(detector);
  find_fan(detector, *this);
  weigh(detector, options, taken, *this);
  find_field(detector, *this);
}

}  // namespace raymill
