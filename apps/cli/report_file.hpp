#pragma once

#include <filesystem>
#include <string_view>

#include "raymill/options.hpp"

namespace raymill::cli {

/// The file of `--report`. With an empty path it does nothing.
class ReportFile {
 public:
  /// Throws now if it could not be written later, or is a file that another of `options` names.
  /// It may lie in `new_folder` or one above it, which the job will make.
  ReportFile(std::filesystem::path path, const Options& options, bool overwrite,
             const std::filesystem::path& new_folder);

  /// Whole or not at all.
  void write(std::string_view json) const;

 private:
  void check_replaceable() const;

  std::filesystem::path path_;
  bool overwrite_;
};

}  // namespace raymill::cli
