// The views of a cone-beam scan, from a geometry file or from distances.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/read/found_scan.hpp"

namespace raymill {

/// `image` places the pixels in the detector's coordinates. `name` is for messages.
ConeGeometry parse_rtk_geometry(std::string_view xml, const std::string& name, const Grid& image);

/// `contents` is the file's, text or .npy. `shape` is the projections'.
ConeGeometry parse_cone_vectors(std::string contents, const std::filesystem::path& path, const Shape& shape);

/// The grid of the projections: the file's or a centred one, with the options applied.
Grid image_grid(const FoundScan& found, const ScanOptions& options);

/// Nothing for a parallel beam, or where `found.missing` gains the reason. Adds the facts, and sets the angles.
std::optional<ConeGeometry> cone_geometry(FoundScan& found, const ScanOptions& options, const ImageStack& stack);

}  // namespace raymill
