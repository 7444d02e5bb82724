#pragma once

#include <cuda_runtime.h>

#include "core/view.hpp"
#include "device/device.hpp"
#include "parallel/gpu_plan.hpp"

namespace raymill::cuda {

struct Gather {
  Gridding gridding;
  const Ray* rays;
  const int* first_in_bucket;
  const float2* polar;  ///< (view, frequency, lane).
  View3<float2> cells;  ///< (slice, x, y).
};

/// Spreads the views' spectra onto the grid. `lanes` is a power of two, from the slice count up to 32.
void gather(const Gather& job, int lanes, Queue& queue);

}  // namespace raymill::cuda
