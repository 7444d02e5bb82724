// Creates a scan as a DXchange HDF5 file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/sink.hpp"

namespace raymill {

struct ScanLayout {
  Shape shape{};  ///< Views, rows, columns.
  DataType type = DataType::uint16;
  Index flats = 0;  ///< Frames. With none, the file has no such data set.
  Index darks = 0;
  std::vector<double> angles;        ///< Degrees, one a view.
  std::optional<double> pixel_size;  ///< Millimetres.
  bool gzip = false;                 ///< One compressed chunk a frame. The sinks then take whole frames only.
  std::string provenance;            ///< A JSON object: the version and the options used.
};

/// The three arrays of one file. Their own `finish` does nothing. Destroying this before `finish` removes the file.
class ScanSinks {
 public:
  virtual ~ScanSinks() = default;

  virtual Sink& projections() = 0;
  virtual Sink& flats() = 0;
  virtual Sink& darks() = 0;

  /// Gives the file its name, once every frame has been written.
  virtual void finish() = 0;
};

/// Writes to `PATH.partial`, under a lock, until `finish`. Throws if `path` exists without `overwrite`, or lacks room.
std::unique_ptr<ScanSinks> create_dxchange(const std::filesystem::path& path, const ScanLayout& layout, bool overwrite);

}  // namespace raymill
