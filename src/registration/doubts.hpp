// Shifts that a transform cannot vouch for, and the pixels can.
//
// A transform cannot tell a shift from one that differs by its own size. And where the scene is only single pixels, a
// frame that has not moved loses its peak as uneven gain, which leaves echoes: one point lying on another.
#pragma once

#include "registration/plan.hpp"

namespace raymill::reg {

bool is_doubtful(const Plan& plan, const FrameShift& shift);

/// Flags a doubtful shift if the frame really lies the other way round, or if it is an echo. Both images are
/// calibrated.
void settle_doubt(const Plan& plan, ImageView base, ImageView frame, FrameShift& shift);

}  // namespace raymill::reg
