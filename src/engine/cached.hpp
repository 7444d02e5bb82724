#pragma once

#include <memory>

#include "core/source.hpp"

namespace raymill {

/// `source`, keeping what is read of `box` so that no byte of it is read twice. Reads span all its columns.
std::shared_ptr<const Source> cache_in_memory(std::shared_ptr<const Source> source, const Box& box);

}  // namespace raymill
