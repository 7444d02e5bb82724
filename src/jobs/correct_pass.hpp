#pragma once

#include <memory>

#include "correct/preprocessor.hpp"
#include "engine/pass.hpp"

namespace raymill {

/// Only the corrections, into float32 (view, row, column). `rows` are binned, and `steps` must outlive the pass.
/// Its items are rows if a step needs all the views at once, and otherwise views.
std::unique_ptr<Pass> correct_pass(const Preprocessing& steps, const Range& rows);

}  // namespace raymill
