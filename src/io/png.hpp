#pragma once

#include <cstdint>
#include <filesystem>

#include "core/view.hpp"

namespace raymill {

/// Writes the first frame of `grey`, whole or not at all.
void write_png(const std::filesystem::path& path, View3<const std::uint8_t> grey, bool overwrite);

}  // namespace raymill
