// Angles in a text file, as people type them and programs save them.
#pragma once

#include <string>
#include <string_view>

#include "io/read/angles.hpp"

namespace raymill {

/// `views` only helps to choose among readings; the result may have another count. `name` is for messages.
StoredAngles parse_angles(std::string text, std::string_view name, Index views);

}  // namespace raymill
