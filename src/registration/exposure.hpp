// Tells the frames of a sample that are lit like the others from those that are not.
#pragma once

#include "registration/calibration.hpp"

namespace raymill::reg {

enum class Exposure : std::uint8_t {
  usual,
  blank,
  faint,  ///< Of far less contrast, as with the shutter closed. A detector's faults do not show in it.
  flash,  ///< Of far more, which would drown the others in a mean.
};

/// Unless all frames are blank, some are usual.
std::vector<Exposure> exposures_of(const Stack& frames);

/// Under a quarter. More are not accidents, but the best frames that there are.
bool are_flashes_rare(const std::vector<Exposure>& exposures);

}  // namespace raymill::reg
