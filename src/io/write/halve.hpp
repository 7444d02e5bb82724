#pragma once

#include "core/box.hpp"

namespace raymill {

constexpr Shape halved(const Shape& shape) {
  return {ceil_div(shape[0], 2), ceil_div(shape[1], 2), ceil_div(shape[2], 2)};
}

/// Fills `to`, of the `halved` shape, with means of 2 x 2 x 2 values, or of those that there are at an odd end.
/// The type is one of a volume's. Integers are rounded to the nearest, and ties to even.
void halve(const ConstArray& from, const Array& to);

}  // namespace raymill
