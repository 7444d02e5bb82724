// Files that hold one image or a stack of them, and lists of such files.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/frame_series.hpp"
#include "io/stored_array.hpp"

namespace raymill {

/// What one file's headers say.
struct ImageFile {
  std::vector<FrameRun> runs;
  std::string layout = "uncompressed";
  std::optional<int> rank;  ///< Unset: 2 for one frame, and 3 for more.
  Index channels = 1;
  bool is_interleaved = true;  ///< The runs' rows hold every channel, not just the one that was asked for.
  std::optional<Grid> grid;
  bool has_spacing = false;
};

/// Each refuses a file that holds less than its headers promise.
using ReadHeaders = ImageFile (*)(const File&, const ScanOptions&);
ImageFile read_tiff(const File& file, const ScanOptions& options);
ImageFile read_edf(const File& file, const ScanOptions& options);
ImageFile read_metaimage(const File& file, const ScanOptions& options);
ImageFile read_raw_frames(const File& file, const ScanOptions& options);
ImageFile read_npy_frames(const File& file, const ScanOptions& options);

/// The files' frames, one after another.
StoredArray open_images(std::span<const std::filesystem::path> paths, ReadHeaders read_headers,
                        const ScanOptions& options);

}  // namespace raymill
