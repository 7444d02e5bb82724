// Files written without raymill's writers, and arrays whose values tell their place.
#pragma once

#include <gmock/gmock.h>
#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/sink.hpp"
#include "core/source.hpp"
#include "io/scan.hpp"
#include "raymill/error.hpp"
#include "support/files.hpp"

namespace raymill::test {

namespace fs = std::filesystem;
using Numbers = std::vector<double>;

/// Seeded whole numbers from 1 to 127, which every type holds.
Numbers pattern(const Shape& shape, unsigned seed = 1);
Numbers cropped(const Numbers& values, const Shape& shape, const Box& box);
Numbers transposed(const Numbers& values, const Shape& shape);
std::string packed(const Numbers& values, DataType type);

Numbers read_box(const Source& source, const Box& box, Index padding = 0);
Numbers read_all(const Source& source);

/// Reads the whole, and seeded boxes into padded memory from several threads.
void expect_holds(const Source& source, const Shape& shape, const Numbers& values);

/// Writes tiles in a shuffled order from several threads.
void fill(Sink& sink, const Numbers& values, const Shape& tile);

void save(const fs::path& path, const std::string& bytes);
std::string load(const fs::path& path);
std::vector<std::string> names_in(const fs::path& folder);

/// `shape` is spelled as Python does.
void save_npy(const fs::path& path, const std::string& descr, const std::string& shape, const std::string& values,
              int version = 1, bool fortran = false);

/// `value (origin)`.
std::string fact(const Scan& scan, const std::string& name);

/// The message of the error that `action` throws, prefixed with `failure: ` unless it is an InputError.
std::string refusal(const std::function<void()>& action);
std::string refusal(const ScanOptions& options);

template <class... Parts>
auto says(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

struct Storage {
  hid_t type = H5T_STD_U16LE;
  std::vector<hsize_t> chunk;
  std::function<void(hid_t)> tune;  ///< Sets creation properties.
  std::vector<hsize_t> limits;
};

class Hdf5File {
 public:
  explicit Hdf5File(const fs::path& path, hid_t creation = H5P_DEFAULT, hid_t access = H5P_DEFAULT);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  /// Writes as many whole frames as `values` holds.
  Hdf5File& array(const char* path, const std::vector<hsize_t>& shape, const Numbers& values, const Storage& = {});
  Hdf5File& numbers(const char* path, const Numbers& values);
  Hdf5File& text(const char* path, const char* attribute, const std::string& value);
  [[nodiscard]] hid_t id() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace raymill::test
