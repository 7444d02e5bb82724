// The counts of one detector row.
#pragma once

#include "raymill/array.hpp"

namespace raymill {

/// The variance, in counts squared, that reading a pixel adds.
inline constexpr float read_variance = 4;

/// Rows are padded to a multiple of this, so that no vector is partly filled.
inline constexpr Index exposure_padding = 64;

struct Exposure {
  Index length = 0;
  const float* line_integrals = nullptr;
  const float* deviates = nullptr;  ///< Standard normal, or zero for no noise.
  const float* gains = nullptr;
  const float* offsets = nullptr;
  float photons = 0;       ///< Multiplies `gains`.
  float offset_scale = 1;  ///< Multiplies `offsets`.
};

void expose(const Exposure& row, float* counts);

}  // namespace raymill
