#pragma once

#include <vector>

#include "raymill/array.hpp"

namespace raymill::cuda {

struct Held {
  int ordinal = 0;
  bool broken = false;  ///< By a fault, which outlasts its job.
  Index idle_bytes = 0;
};

/// The GPUs that any engine has open. Waits for the work that they have queued.
std::vector<Held> held_gpus();

}  // namespace raymill::cuda
