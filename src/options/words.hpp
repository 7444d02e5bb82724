// Small steps on the text that people type.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace raymill {

std::string_view trimmed(std::string_view text);

/// Trimmed, in lower case, with `-` for `_`: the form in which names and choices are compared.
std::string folded(std::string_view text);

/// The trimmed parts, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The candidate that `word` is probably a slip for, or nothing.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace raymill
