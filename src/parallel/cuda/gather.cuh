#pragma once

#include <cuda_runtime.h>

#include "core/view.hpp"
#include "device/device.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {

/// Transforms run along one axis and the next step along another. Arrays between them keep this many neighbours
/// together, so that each write fills a whole sector of memory.
inline constexpr int sector_values = 4;

/// The polar samples, numbered by (view, frequency), of `lanes` slices: each slice's lie `sector_values` on from the
/// last's.
__device__ inline std::size_t polar_place(unsigned sample, unsigned lanes) {
  return std::size_t(sample / sector_values) * (lanes * sector_values) + sample % sector_values;
}

struct Gather {
  Gridding gridding;
  const Ray* rays;
  const int* first_in_bucket;
  const float2* polar;
  View3<float2> cells;  ///< (slice, x, y).
};

/// Spreads the views' spectra onto the grid. `lanes` is a power of two, from the slice count up to 32.
void gather(const Gather& job, int lanes, int capability, Queue& queue);

}  // namespace raymill::cuda
