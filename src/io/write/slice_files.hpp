// Volumes as numbered files, one a slice.
#pragma once

#include <memory>
#include <string>

#include "io/volume.hpp"
#include "io/write/volume_sink.hpp"

namespace raymill {

struct SliceNames {
  std::string prefix;
  Index digits = 0;  ///< The least.
  std::string suffix;
  bool (*is_ours)(std::string_view start) = nullptr;  ///< Tells from a file's first 512 bytes.
};

/// Fills in the files and their size, and which other files are slices of an earlier volume.
Destination with_slices(Destination destination, const VolumeInfo& info, const SliceNames& names, Index header_bytes);

std::unique_ptr<VolumeSink> create_slices(Destination destination, const VolumeInfo& info, bool overwrite,
                                          std::string header);

}  // namespace raymill
