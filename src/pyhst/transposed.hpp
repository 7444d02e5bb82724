#pragma once

#include <memory>

#include "core/source.hpp"

namespace raymill::pyhst {

/// Each frame with its rows and columns exchanged. Null stays null.
std::shared_ptr<const Source> transposed(std::shared_ptr<const Source> frames);

}  // namespace raymill::pyhst
