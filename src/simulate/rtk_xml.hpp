#pragma once

#include <span>
#include <string>

#include "core/cone_view.hpp"

namespace raymill {

/// RTK's geometry file for `views_of(circle, degrees)`, with the image centred on the detector's coordinates.
std::string rtk_xml(const Circle& circle, std::span<const double> degrees, Index columns, Index rows);

}  // namespace raymill
