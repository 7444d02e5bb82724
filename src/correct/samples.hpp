// What the steps between the flats and the logarithm have in common.
#pragma once

#include <cmath>

#include "core/view.hpp"
#include "correct/formulas.hpp"
#include "device/device.hpp"

namespace raymill {

/// Zingers and stripes are removed from line integrals as they come, since those in arbitrary units need not survive
/// an exponential.
enum class Domain : std::uint8_t { transmission, line_integrals };

/// A line integral is raised to this before its exponential is taken, which then stays finite.
inline constexpr float least_line_integral = -60;

RM_FN float transmission_of(float sample, Domain domain) {
  return domain == Domain::transmission ? sample : expf(-fmaxf(sample, least_line_integral));
}

/// How many samples a step works on at once: about a cache of them on the CPU, and on a GPU enough to hide launches.
constexpr Index samples_per_step(Backend backend) { return backend == Backend::cpu ? 1 << 20 : 1 << 25; }

template <class T>
View3<T> rows_within(const View3<T>& view, const Range& rows) {
  return {view.row(0, rows.begin), view.frames, rows.size(), view.columns, view.frame_stride, view.row_stride};
}

}  // namespace raymill
