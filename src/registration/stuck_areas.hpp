// Areas of a detector that are too large to repair, and whose edges would hold every shift at zero.
#pragma once

#include "registration/base.hpp"
#include "registration/survey.hpp"

namespace raymill::reg {

/// Masks the areas with a hard edge that keep one value in nearly all the calibrated `frames`, or stay far above the
/// rest. If the frames no longer match without them, they were the scene, and stay. Says whether it masked any.
bool mask_stuck_areas(const Stack& frames, const Survey& seen, Calibration& calibration, const Aligner& align);

}  // namespace raymill::reg
