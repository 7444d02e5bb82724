#pragma once

#include <functional>

#include "raymill/array.hpp"

namespace raymill {

/// Calls `work` for files 0 to `count` - 1. A call on a file mostly waits, so this uses more threads than there may be
/// cores, though none for under `least_share` files. The fault thrown is that of the first file.
void for_each_file(Index count, const std::function<void(Index file)>& work, Index least_share = 64);

}  // namespace raymill
