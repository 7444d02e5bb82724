#include "core/view.hpp"

#include <cstring>

namespace raymill {

std::string_view name_of(DataType type) {
  constexpr std::array<std::string_view, 11> names{"uint8",  "int8",  "uint16",  "int16",   "uint32", "int32",
                                                   "uint64", "int64", "float16", "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

Index bytes_of(DataType type) {
  return with_type(type, [](auto value) { return Index{sizeof value}; });
}

void copy_array(const ConstArray& from, const Array& to) {
  const auto [frames, rows, columns] = from.shape;
  const Index rows_per_run = from.strides[1] == columns && to.strides[1] == columns ? rows : 1;
  const Index run_bytes = rows_per_run * columns * bytes_of(from.type);
  // Frames as small as a shift would cost more in calls than in copying.
  constexpr Index small_bytes = 4096;
  const bool are_dense = rows_per_run == rows && from.strides[0] == rows * columns && to.strides[0] == rows * columns;
  const Index frames_per_run = are_dense && run_bytes < small_bytes ? frames : 1;
  for (Index frame = 0; frame < frames; frame += frames_per_run) {
    for (Index row = 0; row < rows; row += rows_per_run) {
      std::memcpy(address_of(to, frame, row), address_of(from, frame, row), frames_per_run * run_bytes);
    }
  }
}

}  // namespace raymill
