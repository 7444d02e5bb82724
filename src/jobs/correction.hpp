#pragma once

#include "correct/kernels.hpp"
#include "engine/runner.hpp"
#include "io/scan.hpp"

namespace raymill {

/// The early pass that averages the flats and darks over `rows`.
Correction find_correction(Runner& runner, const Scan& scan, const Range& rows);

}  // namespace raymill
