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

  /// Stays readable after this object has gone. See `DataSet::depth`.
  [[nodiscard]] StoredArray array(const std::string& path, int depth = 0) const;

  /// The paths of a group's members. None if it is not a group, or cannot be opened.
  [[nodiscard]] std::vector<std::string> members(const std::string& path) const;

  /// Of a data set; 0 for anything else.
  [[nodiscard]] int rank(const std::string& path) const;

  /// Throws, with the cause, for an object such as a dangling link or one that a newer HDF5 wrote.
  void require_openable(const std::string& path) const;

  /// A data set that holds one string, as `keyword` gives it.
  [[nodiscard]] std::string word(const std::string& path) const;

  /// A data set that holds one finite number, as a scalar or an array. Nothing if it is absent or anything else.
  [[nodiscard]] std::optional<double> number(const std::string& path) const;

  /// A text attribute, in lower case and without spaces around it. Empty if it is absent.
  [[nodiscard]] std::string keyword(const std::string& path, const char* attribute) const;

 private:
  /// The target of the link that leads nowhere on the way to `path`, if any.
  [[nodiscard]] std::optional<std::string> dangling_link(const std::string& path, int depth = 0) const;
  [[nodiscard]] Id open_data_set(const std::string& path) const;

  std::filesystem::path path_;
  Id file_;
};

}  // namespace raymill::hdf5
