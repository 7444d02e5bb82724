#pragma once

#include <vector>

#include "raymill/hog.hpp"

namespace raymill::hog {

/// Groups hits as `detectMultiScale` does, unless `threshold` is 0, and clips them to the image. The best comes first.
std::vector<Detection> group_and_clip(std::vector<Detection> hits, Index threshold, PixelSize image,
                                      const std::stop_token& stop = {});

}  // namespace raymill::hog
