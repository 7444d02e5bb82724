// Gain or offset that goes by whole columns or rows lies along the axes of a spectrum, where it matches at zero shift.
#pragma once

#include <array>

#include "registration/calibration.hpp"

namespace raymill::reg {

using Spectrum = std::vector<Complex>;

/// There is one if most lines stand out alike in the even and the odd ones of the calibrated `frames`. Real straight
/// edges touch only a few, and a scene that moves is not shared. There is one too if a hard step crosses the frame.
std::optional<LinePattern> find_line_pattern(const Stack& frames);

/// Zeroes the bins where the scene does not far outweigh the pattern. That turns no phase, so it moves no peak.
/// `halves` are the spectra of the pattern's.
void drop_line_pattern(const Plan& plan, const LinePattern& lines, const std::array<Spectrum, 2>& halves,
                       Spectrum& base);

}  // namespace raymill::reg
