#include "core/text.hpp"

#include <fmt/core.h>

namespace raymill {

std::string bytes_text(Index bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 999.5; ++unit) value /= 1000;
  return fmt::format("{:.3g} {}", value, units.at(unit));
}

std::string shape_text(const Shape& shape) { return fmt::format("{} x {} x {}", shape[0], shape[1], shape[2]); }

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace raymill
