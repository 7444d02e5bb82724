// A cosmic ray in the base would match the ray in any frame, far better than the scene does.
#pragma once

#include "registration/base.hpp"
#include "registration/retouching.hpp"

namespace raymill::reg {

/// Takes the bright points out of `base` that the other frames lack, aligned both without such points and with them.
/// So real points stay, however sharp. `witnesses` are more frames, for a base that has few, and may be `base`.
void remove_rays(Stack& base, const Stack& witnesses, const Calibration& calibration, const Aligner& align);

/// Levels all bright points, real ones too. Says whether there were any.
bool level_spikes(Retouching& frames, bool are_counts);

/// Measures calibrated `frames` again without the bright points that `base` lacks, and keeps each shift that is then
/// surer. Returns how many were.
Index match_without_rays(const Plan& plan, const Image& base, const Stack& frames, std::span<FrameShift> shifts);

}  // namespace raymill::reg
