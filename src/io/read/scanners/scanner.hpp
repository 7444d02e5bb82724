// Laboratory scanners, which write a settings file beside their TIFF projections.
#pragma once

#include "io/read/listing.hpp"
#include "io/read/settings.hpp"

namespace raymill {

/// What a settings file says.
struct ScannerScan {
  FoundScan scan;  ///< Without projections and angles.
  Shape shape{};
  Found<double> step;  ///< Degrees.
  double first_angle = 0;
  double row_pitch = 0;        ///< Millimetres.
  Paths folders;               ///< Where the projections may be, the likeliest first.
  std::string prefix;          ///< Of their names, before the number.
  Index first_number = 1;      ///< Or any lower one.
  bool may_lack_last = false;  ///< Some models count a file that they do not write.
};

ScannerScan read_nikon(const Settings& settings);
ScannerScan read_skyscan(const Settings& settings);
ScannerScan read_waygate(const Settings& settings);

/// Refuses a kind of scan that is not a plain circle. `key` is the entry that shows it.
[[noreturn]] void reject_trajectory(const Settings& settings, std::string_view key, std::string_view kind);

bool is_scanner_file(const std::filesystem::path& path);

/// Refuses several.
std::optional<std::filesystem::path> scanner_file_among(const Paths& files);

FoundScan read_scanner(const std::filesystem::path& path, const ScanOptions& options);

}  // namespace raymill
