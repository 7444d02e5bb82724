// An HDF5 file's arrays, numbers and attributes, by their paths.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/library.hpp"
#include "io/stored_array.hpp"

namespace raymill::hdf5 {

bool is_hdf5(const std::filesystem::path& path);

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  /// Such as `scan.h5:/exchange/data`.
  [[nodiscard]] std::string name_of(const std::string& path) const;

  /// True of a dangling link too, so that opening it can say what is missing.
  [[nodiscard]] bool has(const std::string& path) const;

  /// Whether there is a data set to which any values were written.
  [[nodiscard]] bool has_values(const std::string& path) const;

  /// Stays readable after this object has gone.
  [[nodiscard]] StoredArray array(const std::string& path) const;

  /// A data set that holds one finite number, as a scalar or an array. Nothing if it is absent or anything else.
  [[nodiscard]] std::optional<double> number(const std::string& path) const;

  /// A text attribute, in lower case and without spaces around it. Empty if it is absent.
  [[nodiscard]] std::string keyword(const std::string& path, const char* attribute) const;

 private:
  [[nodiscard]] Id open_data_set(const std::string& path) const;

  std::filesystem::path path_;
  Id file_;
};

}  // namespace raymill::hdf5
