#pragma once

#include <fmt/core.h>

#include <utility>

#include "raymill/error.hpp"

namespace raymill {

/// Something went wrong that the input does not explain: a full disk, a failing device.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// The input or an option is at fault.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace raymill
