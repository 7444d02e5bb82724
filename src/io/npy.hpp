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
  Index line = 1;  ///< Of four axes, the first two are joined, and this is the length of the second.
};

NpyLayout npy_layout(const File& file, int most_axes = 3);
StoredArray open_npy(File file);

/// All that comes before the values, of two axes or more.
std::string npy_header(std::span<const Index> shape, DataType type);

}  // namespace raymill
