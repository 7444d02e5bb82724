#pragma once

#include "raymill/array.hpp"

namespace raymill::cpu {

/// `copy_array` with stores that go past the caches, for memory that a GPU reads next.
void stream_array(const ConstArray& from, const Array& to);

}  // namespace raymill::cpu
