// What the search does to single rows of line integrals.
#pragma once

#include <span>
#include <vector>

#include "core/view.hpp"

namespace raymill::center {

using Line = std::vector<float>;

inline std::span<float> line_of(const View3<float>& stack, Index view, Index row) {
  return {stack.row(view, row), std::size_t(stack.columns)};
}

/// Replaces runs of one or two samples that stand far out, since any two of those would match each other.
void remove_spikes(std::span<float> line);

/// Takes from each (view, row, column) the narrow features that stay in one place through the `spread` views.
void remove_stripes(const View3<float>& stack, std::span<const Index> spread);

/// Moves the content back by `shift` columns.
void undo_shift(std::span<float> line, double shift);

void add_scaled(std::span<const float> line, float weight, std::span<float> sum);

/// Keeps one octave of the line. It holds no constant or slope, so neither air's level nor a drifting beam counts.
void keep_octave(Line& line, int octave);

/// The frequency at which an octave is strongest, in radians a column.
constexpr double frequency_of(int octave) { return 1.8 / double(1 << octave); }

/// The columns at each end of a line where an octave depends on what lies beyond.
constexpr Index margin_of(int octave) { return Index{2} << octave; }

/// Octaves 1 to this fit the line. Octave 0 is left out, as aliasing draws it to whole and half pixels.
int last_octave(Index columns);

/// `count` of the numbers below `total`, evenly spaced; or all of them.
std::vector<Index> spread_over(Index total, Index count);

}  // namespace raymill::center
