// A transform cannot tell a shift from one that differs by its own size. The pixels that overlap can.
#pragma once

#include "registration/plan.hpp"

namespace raymill::reg {

/// Whether the other reading of a good shift leaves enough overlap to have matched.
bool may_have_wrapped(const Setup& setup, const FrameShift& shift);

/// Flags the shift as too far if the frame really lies the other way round. Both images are calibrated.
void flag_if_wrapped(const Setup& setup, ImageView base, ImageView frame, FrameShift& shift);

}  // namespace raymill::reg
