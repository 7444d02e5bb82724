// Typed and untyped windows on arrays. None owns or copies data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/box.hpp"
#include "core/half.hpp"
#include "core/portable.hpp"
#include "raymill/array.hpp"

namespace raymill {

/// Frames of rows of contiguous columns. Kernels take it by value.
template <class T>
struct View3 {
  T* data = nullptr;
  Index frames = 0;
  Index rows = 0;
  Index columns = 0;
  Index frame_stride = rows * columns;
  Index row_stride = columns;

  [[nodiscard]] RM_HD T* row(Index frame, Index row) const { return data + frame * frame_stride + row * row_stride; }
  RM_HD T& operator()(Index frame, Index row, Index column) const { return this->row(frame, row)[column]; }

  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer conversion does.
  RM_HD operator View3<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, frames, rows, columns, frame_stride, row_stride};
  }
};

template <class T>
View3<T> frames_of(const View3<T>& view, const Range& frames) {
  return {view.row(frames.begin, 0), frames.size(), view.rows, view.columns, view.frame_stride, view.row_stride};
}

/// The caller knows that the array holds `T`.
template <class T, class Void>
View3<T> view_as(const BasicArray<Void>& array) {
  return {
      static_cast<T*>(array.data), array.shape[0], array.shape[1], array.shape[2], array.strides[0], array.strides[1]};
}

/// The address of one element.
template <class Void>
auto* address_of(const BasicArray<Void>& array, Index frame, Index row, Index column = 0) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return static_cast<Byte*>(array.data) +
         (frame * array.strides[0] + row * array.strides[1] + column) * bytes_of(array.type);
}

template <class Void>
BasicArray<Void> crop(BasicArray<Void> array, const Box& box) {
  array.data = address_of(array, box[0].begin, box[1].begin, box[2].begin);
  array.shape = shape_of(box);
  return array;
}

/// Exchanges the first two axes: projections become sinograms.
template <class Void>
BasicArray<Void> swap_axes(BasicArray<Void> array) {
  std::swap(array.shape[0], array.shape[1]);
  std::swap(array.strides[0], array.strides[1]);
  return array;
}

/// Calls `visit(T{})` with the C++ type that `type` names.
template <class Visitor>
decltype(auto) with_type(DataType type, Visitor&& visit) {
  switch (type) {
    case DataType::uint8:
      return visit(std::uint8_t{});
    case DataType::int8:
      return visit(std::int8_t{});
    case DataType::uint16:
      return visit(std::uint16_t{});
    case DataType::int16:
      return visit(std::int16_t{});
    case DataType::uint32:
      return visit(std::uint32_t{});
    case DataType::int32:
      return visit(std::int32_t{});
    case DataType::uint64:
      return visit(std::uint64_t{});
    case DataType::int64:
      return visit(std::int64_t{});
    case DataType::float16:
      return visit(Half{});
    case DataType::float32:
      return visit(float{});
    case DataType::float64:
      break;
  }
  return visit(double{});
}

constexpr bool is_integer(DataType type) { return type < DataType::float16; }

/// Copies between host arrays of one shape and type, on the calling thread.
void copy_array(const ConstArray& from, const Array& to);

}  // namespace raymill
