// Numbers as messages spell them.
#pragma once

#include <string>

#include "raymill/array.hpp"

namespace raymill {

/// Such as `17.2 GB`, in powers of 1000.
std::string bytes_text(Index bytes);

/// Such as `181 x 2 x 640`.
std::string shape_text(const Shape& shape);

/// Such as `1 image` or `2 images`.
std::string counted(Index count, std::string_view noun);

}  // namespace raymill
