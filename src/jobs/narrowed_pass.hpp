#pragma once

#include <memory>
#include <optional>

#include "jobs/reconstruction.hpp"

namespace raymill {

/// `pass` with its float32 output turned into `type` on the device. An integer type needs `range`.
std::unique_ptr<Pass> narrowed_pass(std::unique_ptr<Pass> pass, DataType type, const std::optional<ValueRange>& range);

}  // namespace raymill
