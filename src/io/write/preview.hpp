// A picture of a volume, gathered as it is written.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "io/volume.hpp"

namespace raymill {

/// Throws if the picture could not be written beside the volume `output`, as `check_volume` does. Changes nothing.
void check_preview(const std::filesystem::path& path, const std::filesystem::path& output, bool overwrite,
                   std::span<const std::filesystem::path> inputs);

/// Passes everything on to `volume`. With that, it publishes the three middle slices and a histogram.
std::unique_ptr<Sink> with_preview(std::unique_ptr<Sink> volume, const VolumeInfo& info, std::filesystem::path path,
                                   bool overwrite);

}  // namespace raymill
