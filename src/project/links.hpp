// A level sweep, in either direction, as one operation: a run of output cells gathers a stretched line from each outer
// index of the input. A run lies along a view's columns or across a plane.
#pragma once

#include "project/sweep.hpp"

namespace raymill::project {

/// Cell c of the run gains `weight` times the integral of a packed line, from `first` + `low` + c `step` to |`step`|
/// beyond that. Here cell j of a line spans j to j + 1, and the padding's cells count.
struct Link {
  int line;
  int first;
  float low;
  float step;
  float weight;

  [[nodiscard]] RM_HD bool reaches(const Packed& packed, int run) const {
    const float reach = float(run / 2 + 1) * fabsf(step) + 1;
    const auto middle = float(first - Packed::padding);
    return middle + reach > 0 && middle - reach < float(packed.cells);
  }
};

/// Cells count from `origin`. Taking the run's middle for that halves the error of float32 positions.
RM_FN Link link_of(const Sweep& sweep, const Place& origin, int source) {
  const bool forward = sweep.direction == Direction::forward;
  const Beam<double>& beam = (forward ? sweep.to.views[origin[0]] : sweep.from.views[source]).beam;
  const int plane = forward ? sweep.from.first[0] + source : sweep.to.first[0] + origin[0];
  const double start = beam.start[across].constant + plane * beam.slope[across].constant;
  const double width = beam.start[across].per_column;
  const double step = forward ? width : 1 / width;
  const double edge = (forward ? start + origin[1] * step : (origin[1] - start) * step) + (1 - fabs(step)) / 2;
  const double whole = floor(edge);
  // A ray's length in a plane is the pixel's size times the strip's width.
  return {origin[2] / sweep.packed.lanes * sweep.from.size[0] + source, Packed::padding + int(whole),
          float(edge - whole), float(step), sweep.pixel * (forward ? 1 : float(fabs(width)))};
}

/// A link's weight for the cells from the one in which an interval starts, `fraction` of the way through, to `end`.
RM_FN float tap_weight(int tap, float fraction, float end) {
  return saturated(end - float(tap)) - (tap == 0 ? fraction : 0);
}

}  // namespace raymill::project
