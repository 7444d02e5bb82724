// Built programs, kept between runs. It is only ever a saving: whatever goes wrong, the program is built again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace raymill::opencl {

/// Any number of threads and processes may share a folder, since an entry appears whole, by renaming.
class DiskCache {
 public:
  /// With an empty path, nothing is kept.
  explicit DiskCache(std::filesystem::path folder = usual_folder()) : folder_(std::move(folder)) {}

  /// Nothing if the entry is missing, damaged or another key's.
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

  [[nodiscard]] bool keeps() const { return !folder_.empty(); }

  /// `raymill/opencl` in `XDG_CACHE_HOME` or `~/.cache`.
  static std::filesystem::path usual_folder();

 private:
  [[nodiscard]] std::filesystem::path file_of(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace raymill::opencl
