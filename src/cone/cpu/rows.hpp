// The inner loops on either side of the ramp filter.
#pragma once

#include <span>

#include "cone/formulas.hpp"
#include "core/view.hpp"

namespace raymill::cpu {

/// `view` is one frame, from detector row `first_row` on.
void weigh(const ViewWeights& weights, const Redundancy& rule, Index first_row, View3<float> view);

/// Adds one row of the view, convolved down the columns, to `sums`. Rows that the view lacks are zero.
void add_taps(std::span<const float> taps, View3<const float> view, Index row, float* sums);

/// Fills in both ends of the one row of each frame.
void extrapolate(Extrapolation extrapolation, View3<float> rows);

/// Copies consecutive vectors to places `stride` floats apart.
void scatter_vectors(const float* vectors, Index count, float* first, Index stride);

}  // namespace raymill::cpu
