#pragma once

#include <cstdint>
#include <string>

#include "core/view.hpp"

namespace raymill {

struct ImageView;

/// The bytes of a file with the first frame of `grey`.
std::string png_of(View3<const std::uint8_t> grey);

/// The same for a grey or BGR image on the host.
std::string png_of(const ImageView& pixels);

}  // namespace raymill
