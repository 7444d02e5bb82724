#pragma once

#include <optional>

#include "jobs/mask.hpp"
#include "jobs/reconstruction.hpp"
#include "parallel/align.hpp"
#include "parallel/plan.hpp"

namespace raymill {

struct ParallelWork {
  ParallelPlan plan;
  Alignment alignment;
  Range rows;    ///< Binned; each gives a slice.
  Index height;  ///< The output is this much of the plan's square, from its first pixel on.
  Index width;
  std::optional<Mask> mask;
};

std::unique_ptr<Pass> parallel_pass(ParallelWork work, const Preprocessing& steps);

}  // namespace raymill
