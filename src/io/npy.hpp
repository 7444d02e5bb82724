// NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "io/file.hpp"
#include "io/stored_array.hpp"

namespace raymill {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

StoredArray open_npy(File file);

/// All that comes before the values.
std::string npy_header(const Shape& shape, DataType type);

}  // namespace raymill
