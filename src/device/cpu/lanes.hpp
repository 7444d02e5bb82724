// Kernels work on several rows at once by giving each a vector lane. These move rows into and out of that layout,
// in which value i of row r is `lanes[i * rows.size() + r]`.
#pragma once

#include <span>

#include "core/box.hpp"

namespace raymill::cpu {

inline constexpr int most_lanes = 16;

/// The floats in this processor's widest vector.
int lane_count();

/// Strides of an odd number of cache lines keep neighbouring rows in different cache sets.
constexpr Index stride_for(Index floats) { return (ceil_div(floats, most_lanes) | 1) * most_lanes; }

/// A null row reads as zeros. There are `lane_count()` rows.
void rows_to_lanes(std::span<const float* const> rows, Index length, float* lanes);

/// A null row is left out. Quickest with `lane_count()` rows.
void lanes_to_rows(const float* lanes, Index length, std::span<float* const> rows);

/// Makes `count` copies of one vector.
void fill_lanes(const float* vector, Index count, float* lanes);

/// Multiplies each run of `vectors_each` vectors by its gain.
void scale_lanes(std::span<const float> gains, int vectors_each, float* lanes);

}  // namespace raymill::cpu
