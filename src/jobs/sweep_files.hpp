// The folder that a sweep writes: a TIFF file named for each centre, and a picture of them all.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "core/view.hpp"
#include "io/volume.hpp"
#include "io/write/staging.hpp"

namespace raymill {

/// Nothing appears before `finish`.
class SweepFiles {
 public:
  /// Throws if the folder holds a sweep, unless `overwrite`, or if one of `inputs` would be replaced.
  SweepFiles(const std::filesystem::path& folder, std::span<const double> centers, std::span<const VolumeInfo> volumes,
             bool overwrite, std::span<const std::filesystem::path> inputs);

  /// The most memory that the picture takes.
  [[nodiscard]] Index bytes_held() const;

  /// From any thread. `slice` is dense.
  void add(Index number, const View3<const float>& slice);

  /// Returns the picture's path.
  std::filesystem::path finish();

 private:
  std::filesystem::path folder_;
  std::span<const VolumeInfo> volumes_;
  std::vector<std::string> labels_;
  Staging staging_;
  Index across_;              ///< Tiles.
  Shape shown_;               ///< The middle of each slice, which all of them have.
  Shape tile_;                ///< That part as it is kept.
  std::once_flag has_tiles_;  ///< They wait until the job has set `bytes_held` aside.
  std::vector<float> tiles_;
};

}  // namespace raymill
