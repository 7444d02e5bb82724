// Gain or offset that goes by whole columns or rows lies along the axes of a spectrum, where it matches at zero shift.
#pragma once

#include <array>

#include "registration/plan.hpp"

namespace raymill::reg {

using Spectrum = std::vector<Complex>;

struct UnevenLines {
  bool columns = false;
  bool rows = false;
};

/// Whether most lines stand out alike in both images. Real straight edges touch only a few, and a scene that moves is
/// not shared.
UnevenLines uneven_lines_in(const std::array<Image, 2>& halves);

/// Zeroes the bins where the scene does not far outweigh the pattern. That turns no phase, so it moves no peak.
void drop_line_pattern(const Plan& plan, UnevenLines uneven, const std::array<Spectrum, 2>& halves, Spectrum& base);

}  // namespace raymill::reg
