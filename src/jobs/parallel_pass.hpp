#pragma once

#include "jobs/reconstruction.hpp"
#include "parallel/plan.hpp"

namespace raymill {

/// A slice for each of the binned `rows`.
std::unique_ptr<Pass> parallel_pass(ParallelPlan plan, const Range& rows, const Preprocessing& steps, Tally& tally);

}  // namespace raymill
