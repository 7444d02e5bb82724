#pragma once

#include <span>

#include "raymill/picture.hpp"

namespace raymill {

/// A colour copy with each box and its score in green. Earlier ones lie on top.
Picture annotated(const Picture& picture, std::span<const Detection> detections);

}  // namespace raymill
