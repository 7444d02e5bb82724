// Runs the searches for a detector's faults, in their order, on a sample of frames.
#pragma once

#include <functional>

#include "registration/base.hpp"

namespace raymill::reg {

/// Adds the faults to the calibration, or refuses dust. `calibrate` fills `frames` afresh, and they end calibrated.
/// Returns their alignment, if a check has found it.
Alignment find_faults(Stack& frames, const std::function<void(const Calibration&)>& calibrate, Calibration& calibration,
                      const Aligner& align);

}  // namespace raymill::reg
