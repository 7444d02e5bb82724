// Dust casts shadows that stay in place, and they can match each other better than a smooth scene matches itself.
#pragma once

#include "registration/base.hpp"
#include "registration/survey.hpp"

namespace raymill::reg {

/// Throws if the calibrated `frames` have dark spots in one place, and move further once those are painted out. Spots
/// that follow the shifts belong to the scene, and stay. The frames are left as they were. If it had to align them and
/// they have no bright points at all, it returns that alignment.
Alignment refuse_shadows(Stack& frames, const Survey& seen, const Calibration& calibration, const Aligner& align);

}  // namespace raymill::reg
