// Rotation angles, from wherever they are given, as degrees.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/read/found_scan.hpp"

namespace raymill {

/// The unit that a word in lower case names.
std::optional<AngleUnit> angle_unit(std::string_view word);

/// Angles as a file holds them.
struct StoredAngles {
  std::vector<double> numbers;
  std::optional<AngleUnit> unit;
};

/// The values of a 1-D array that should hold one angle a view.
std::vector<double> angles_in(const StoredArray& array, Index views);

/// Refuses a wrong count, numbers that are not finite or all equal, and numbers that look like the other unit.
Found<std::vector<double>> to_degrees(StoredAngles angles, const std::string& origin, Index views);

std::vector<double> spread(const AngleSpan& span, bool endpoint, Index views);

/// What `options.angles` gives, if anything.
std::optional<Found<std::vector<double>>> given_angles(const ScanOptions& options, Index views);

}  // namespace raymill
