// Frames that are compressed together, as one zlib stream.
#pragma once

#include "io/frame_series.hpp"

namespace raymill {

/// Gives `run` its decoder and unit. The stream starts at the run's offset, and has at most `bytes`.
void decode_as_zlib(FrameRun& run, Index bytes);

}  // namespace raymill
