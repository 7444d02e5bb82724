// NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "io/raw_array.hpp"
#include "io/stored_array.hpp"

namespace raymill {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyLayout {
  RawLayout values;
  int rank = 3;
};

NpyLayout npy_layout(const File& file);
StoredArray open_npy(File file);

/// All that comes before the values.
std::string npy_header(const Shape& shape, DataType type);

}  // namespace raymill
