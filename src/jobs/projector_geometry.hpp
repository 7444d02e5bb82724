#pragma once

#include "project/plan.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// The rays and voxels that `job` would reconstruct with, from projections of `shape` in the job's order.
project::Setup projector_setup(const Shape& shape, const ReconJob& job);

}  // namespace raymill
