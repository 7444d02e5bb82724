// Units as files spell them, in lower case.
#pragma once

#include <optional>
#include <string_view>

#include "io/words.hpp"

namespace raymill {

inline std::optional<double> millimetres_in(std::string_view unit) {
  if (is_one_of(unit, {"um", "\u00B5m", "\u03BCm"}) || unit.starts_with("micro")) return 1e-3;
  if (unit == "nm" || unit.starts_with("nanomet")) return 1e-6;
  if (unit == "mm" || unit.starts_with("millimet")) return 1;
  if (unit == "cm" || unit.starts_with("centimet")) return 10;
  if (unit == "m" || unit.starts_with("met")) return 1e3;
  return std::nullopt;
}

inline std::optional<double> kilo_electronvolts_in(std::string_view unit) {
  if (is_one_of(unit, {"kev", "kiloelectron_volt", "kiloelectronvolt"})) return 1;
  if (is_one_of(unit, {"ev", "electron_volt", "electronvolt"})) return 1e-3;
  return std::nullopt;
}

}  // namespace raymill
