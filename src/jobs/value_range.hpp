#pragma once

#include "engine/runner.hpp"
#include "raymill/recon.hpp"

namespace raymill {

/// The scale of an integer volume: the values in some evenly spaced `slices` of `pass`, with room on both sides for
/// the slices between them. `shape` is the whole volume's.
ValueRange sample_range(Runner& runner, const Pass& pass, Index slices, const Source& source, const Shape& shape,
                        const Devices& devices);

}  // namespace raymill
