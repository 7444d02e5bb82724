// Gain or offset that goes by whole columns or rows lies along the axes of a spectrum, where it matches at zero shift.
#pragma once

#include <array>

#include "registration/cpu/transform.hpp"
#include "registration/survey.hpp"

namespace raymill::reg {

/// There is one if most lines stand out alike in the even and the odd frames. Real straight
/// edges touch only a few, and a scene that moves is not shared. There is one too if a hard step crosses the frame.
std::optional<LinePattern> find_line_pattern(const Survey& frames);

/// Zeroes the bins where the scene does not far outweigh the pattern. That turns no phase, so it moves no peak.
/// `halves` are the spectra of the pattern's. All are in the layout of `transform`.
void drop_line_pattern(const cpu::FrameTransform& transform, LineKinds lines, std::array<const float*, 2> halves,
                       float* base);

}  // namespace raymill::reg
