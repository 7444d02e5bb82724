// Lays out a new HDF5 file. Objects are named by their paths, and groups appear as needed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/library.hpp"
#include "io/raw_array.hpp"

namespace raymill::hdf5 {

/// After one failed write, HDF5 1.10 cannot close the file, and crashes at exit. So it writes to a sparse file in
/// memory, which `close` copies to the disk, but for the values: those go there directly.
class Writer {
 public:
  /// `bytes` is about the most that the file will hold.
  Writer(const std::filesystem::path& path, Index bytes);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() = default;

  /// Sets room aside for a contiguous data set, which the caller fills without HDF5.
  RawLayout add_array(const char* path, const Shape& shape, DataType type);

  /// A data set of one gzip chunk a frame, for `write_frame`. The writer owns it.
  hid_t add_gzip_array(const char* path, const Shape& shape, DataType type);

  /// Compresses on the calling thread. Any number of threads may call it at once.
  void write_frame(hid_t array, Index frame, std::span<const std::byte> values);

  void add_numbers(const char* path, std::span<const double> numbers);
  void set_attribute(const char* path, const char* name, const std::string& text);
  void set_attribute(const char* path, const char* name, Index number);
  void set_attribute(const char* path, const char* name, std::span<const double> numbers);

  /// Without it, the file is left unfinished. Does nothing the second time.
  void close();

 private:
  template <class Result>
  Result checked(Result result) const;
  Id add_data_set(const char* path, std::span<const hsize_t> lengths, DataType type, hid_t properties);
  void set_attribute(const char* path, const char* name, hid_t type, hid_t space, const void* value);

  File disk_;
  std::optional<File> memory_;
  int memory_descriptor_ = -1;     ///< HDF5's own, which may write.
  std::map<Index, Index> values_;  ///< Where each stretch of values begins and ends.
  Id file_;
  std::vector<Id> gzip_arrays_;
};

}  // namespace raymill::hdf5
