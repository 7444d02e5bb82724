#pragma once

#include <cstdint>
#include <filesystem>

#include "core/view.hpp"

namespace raymill {

struct ImageView;

/// Writes the first frame of `grey`, whole or not at all.
void write_png(const std::filesystem::path& path, View3<const std::uint8_t> grey, bool overwrite);

/// The same for a grey or BGR image on the host.
void write_png(const std::filesystem::path& path, const ImageView& pixels, bool overwrite);

}  // namespace raymill
