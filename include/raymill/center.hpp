// Finding the rotation axis, by search or by eye.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "raymill/recon.hpp"

namespace raymill {

/// Detector columns in equal steps from `first`, up to and with `last`.
struct Sweep {
  double first = 0;
  double last = 0;
  double step = 1;
};

struct CenterJob {
  ReconJob recon;  ///< The scan, and how a sweep's slices are made. Its centre, type and range are not used.

  /// In place of the search, writes a slice for each of these centres into the folder `recon.output`.
  std::optional<Sweep> sweep;
};

struct CenterReport {
  std::optional<CenterEstimate> estimate;  ///< Unset for a sweep.
  std::vector<double> candidates;          ///< A sweep's centres.
  std::filesystem::path contact_sheet;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// One line for people.
std::string summary(const CenterReport& report);
std::string to_json(const CenterReport& report);

}  // namespace raymill
