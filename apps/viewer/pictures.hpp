// Parts of planes, scaled down to what a pane shows.
#pragma once

#include <stop_token>

#include "raymill/browse.hpp"
#include "viewer/messages.hpp"

namespace raymill::viewer {

/// Along one axis of a plane: each pixel of the picture is the mean of `step` of the plane's.
struct Span {
  Range range;
  Index step = 1;

  [[nodiscard]] Index pixels() const { return (range.size() + step - 1) / step; }
};

struct Cutout {
  Span y;
  Span x;
};

/// The request's `top`, `bottom`, `left` and `right`, cut to the plane. Without them it is all of it. The steps are the
/// least that keep the picture within `height` and `width`.
Cutout cutout_of(const Request& request, Index rows, Index columns);

/// `picture` has room for the cutout's pixels.
void scale_down(const Plane& plane, const Cutout& cutout, float* picture);

/// The lengths of the planes across one axis of an array.
std::array<Index, 2> plane_shape(const Shape& shape, int axis);

/// Reads the cutout of one plane, in strips that together take at most about `memory` bytes. Of slices that share a
/// pixel and are stored apart, only the middle one is read.
void read_scaled(const ArrayReader& array, int axis, Index number, const Cutout& cutout, Index memory,
                 const std::stop_token& stop, float* picture);

}  // namespace raymill::viewer
