#pragma once

#include <optional>

#include "cone/kernels.hpp"
#include "jobs/mask.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

struct ConeWork {
  Fdk fdk;
  Range slices;  ///< Those of `fdk.volume` to make.
  std::optional<Mask> mask;
  bool stays_on_gpu = false;  ///< The views lie there, and no file is written.
};

std::unique_ptr<Pass> cone_pass(ConeWork work, const Preprocessing& steps);

}  // namespace raymill
