// Notices inputs that are written to while a job reads them.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/scan.hpp"

namespace raymill {

/// A file that is copied over, or cut off and filled again, gives a mixture of two scans without any read failing.
class InputWatch {
 public:
  explicit InputWatch(std::span<const std::filesystem::path> files);

  /// For when all is read. A file that has gone is no fault by then: a read that needed it has failed.
  void require_unchanged() const;

 private:
  struct Watched {
    std::string file;
    std::optional<std::array<Index, 3>> stamp;
  };

  std::vector<Watched> files_;
};

/// Leaves out the files that users type, which are read at once and may then be edited for the next job.
InputWatch watch_of(const Scan& scan, const ScanOptions& options);

}  // namespace raymill
