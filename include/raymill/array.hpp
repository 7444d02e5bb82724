#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace raymill {

using Index = std::int64_t;

/// Lengths, or strides, of three axes, slowest first.
using Shape = std::array<Index, 3>;

/// Counts from 0 and leaves out its end.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

enum class DataType : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64
};

/// NumPy's name for the type.
std::string_view name_of(DataType type);
Index bytes_of(DataType type);

constexpr Shape dense_strides(const Shape& shape) { return {shape[1] * shape[2], shape[2], 1}; }

/// The `gpu` of an array in ordinary memory.
inline constexpr int on_host = -1;

/// Three-dimensional data that someone else owns. The last axis must be contiguous.
template <class Void>
struct BasicArray {
  Void* data = nullptr;
  DataType type = DataType::float32;
  Shape shape{};
  Shape strides = dense_strides(shape);  ///< In elements.
  int gpu = on_host;                     ///< The CUDA device that holds the data.
  void* stream = nullptr;                ///< The `cudaStream_t` whose work must end before the data are used.

  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer conversion does.
  operator BasicArray<const void>() const
    requires(!std::is_const_v<Void>)
  {
    return {data, type, shape, strides, gpu, stream};
  }
};

using Array = BasicArray<void>;
using ConstArray = BasicArray<const void>;

}  // namespace raymill
