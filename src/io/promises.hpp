// Holds what a header promises to the limits, before any memory or time is spent on it.
#pragma once

#include <string_view>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace raymill {

inline void require_stack_within_limits(const Shape& shape, std::string_view owner) {
  if (shape[0] <= limits::frames && shape[1] <= limits::side && shape[2] <= limits::side) return;
  reject("{} is {}; the limits are {} frames, and {} rows or columns", owner, shape_text(shape), limits::frames,
         limits::side);
}

/// Refuses `bytes` of values that no compression would fit into `stored_bytes`.
inline void require_credible(Index bytes, Index stored_bytes, std::string_view owner) {
  if (bytes <= limits::always_expanded || bytes / limits::expansion <= stored_bytes) return;
  reject("{} is damaged or cut off: {} on disk cannot hold the {} that its header needs", owner,
         bytes_text(stored_bytes), bytes_text(bytes));
}

}  // namespace raymill
