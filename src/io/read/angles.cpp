#include "io/read/angles.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"
#include "io/read/angle_text.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

constexpr double turn_in_radians = 2 * std::numbers::pi;

void require_count(Index angles, std::string_view origin, Index views) {
  if (angles != views) reject("{} has {} angles, but the scan has {} projections", origin, angles, views);
}

void require_usable(const std::vector<double>& angles, std::string_view origin, Index views) {
  require_count(std::ssize(angles), origin, views);
  const auto bad = std::ranges::find_if(angles, [](double angle) { return !std::isfinite(angle); });
  if (bad != angles.end()) reject("{}: the angle of projection {} is {}", origin, bad - angles.begin(), *bad);
}

Found<std::vector<double>> read_angle_file(const std::filesystem::path& path, std::optional<AngleUnit> unit,
                                           Index views) {
  const std::string text = contents_of(path, "the angles");
  StoredAngles angles = text.starts_with(npy_magic) ? StoredAngles{angles_in(open_npy(File::open(path)), views)}
                                                    : parse_angles(text, path.string(), views);
  if (unit) angles.unit = unit;
  return to_degrees(std::move(angles), path.string(), views);
}

}  // namespace

std::optional<AngleUnit> angle_unit(std::string_view word) {
  if (is_one_of(word, {"deg", "degs", "degree", "degrees", "°"})) return AngleUnit::degrees;
  if (is_one_of(word, {"rad", "rads", "radian", "radians"})) return AngleUnit::radians;
  return std::nullopt;
}

std::vector<double> angles_in(const StoredArray& array, Index views) {
  const Shape shape = array.source->shape();
  if (std::ranges::count(shape, 1) < 2) reject("{} is {}, not a list of angles", array.origin, shape_text(shape));
  require_count(count_of(shape), array.origin, views);
  return numbers_of(*array.source);
}

Found<std::vector<double>> to_degrees(StoredAngles angles, const std::string& origin, Index views) {
  require_usable(angles.numbers, origin, views);
  const auto [least, most] = std::ranges::minmax(angles.numbers);
  if (views > 1 && least == most) reject("{}: all {} angles are {:g}; give others with --angles", origin, views, least);
  if (views > 1 && !angles.unit && most - least < 1.1 * turn_in_radians) {
    reject(
        "{}: the angles run from {:g} to {:g} with no unit, and look like radians; give --angle-unit radians "
        "or degrees, or --angles FIRST:LAST",
        origin, least, most);
  }
  if (angles.unit != AngleUnit::radians) return {std::move(angles.numbers), origin};
  if (most - least > 10 * turn_in_radians) {
    reject(
        "{} says radians, but its angles run from {:g} to {:g}, like degrees; give --angle-unit degrees or --angles "
        "FIRST:LAST",
        origin, least, most);
  }
  for (double& angle : angles.numbers) angle *= 360 / turn_in_radians;
  return {std::move(angles.numbers), origin + ", in radians"};
}

std::vector<double> spread(const AngleSpan& span, bool endpoint, Index views) {
  const auto steps = static_cast<double>(std::max<Index>(endpoint ? views - 1 : views, 1));
  std::vector<double> angles(views);
  for (Index view = 0; view < views; ++view) {
    angles[view] = span.first + (span.last - span.first) * static_cast<double>(view) / steps;
  }
  return angles;
}

std::optional<Found<std::vector<double>>> given_angles(const ScanOptions& options, Index views) {
  if (options.angle_unit == AngleUnit::radians && (std::holds_alternative<AngleSpan>(options.angles) ||
                                                   std::holds_alternative<std::vector<double>>(options.angles))) {
    reject("--angle-unit applies to angles in a file; numbers after --angles are always degrees");
  }
  if (const auto* span = std::get_if<AngleSpan>(&options.angles)) {
    const std::string origin = fmt::format("--angles {}:{}", span->first, span->last);
    if (!std::isfinite(span->last - span->first)) reject("{} is not a finite span", origin);
    return to_degrees({spread(*span, options.endpoint, views), AngleUnit::degrees},
                      options.endpoint ? origin + " --endpoint" : origin, views);
  }
  if (options.endpoint) reject("--endpoint applies only to --angles FIRST:LAST");
  if (const auto* path = std::get_if<std::filesystem::path>(&options.angles))
    return read_angle_file(*path, options.angle_unit, views);
  const auto* values = std::get_if<std::vector<double>>(&options.angles);
  if (values == nullptr) return std::nullopt;
  require_usable(*values, "--angles", views);
  return Found<std::vector<double>>{*values, "--angles"};
}

}  // namespace raymill
