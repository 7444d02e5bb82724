// The words and numbers of model files, which may hold hundreds of millions of them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "raymill/array.hpp"

namespace raymill::svm {

inline constexpr Index any_count = std::numeric_limits<int>::max();

constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t' || is_line_end(letter); }

template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  const std::string_view taken(text.begin(), std::find_if_not(text.begin(), text.end(), test));
  text.remove_prefix(taken.size());
  return taken;
}

inline void skip_blanks(std::string_view& text) {
  take_while(text, [](char letter) { return is_blank(letter); });
}

/// Empty at the end of the text.
inline std::string_view take_word(std::string_view& text) {
  skip_blanks(text);
  return take_while(text, [](char letter) { return !is_blank(letter); });
}

/// Passes blanks, and so is empty only at the end of the text.
inline std::string_view take_line(std::string_view& text) {
  skip_blanks(text);
  return take_while(text, [](char letter) { return !is_line_end(letter); });
}

constexpr bool at_comment(std::string_view text) { return text.starts_with('#') || text.starts_with("//"); }

/// The start of the first line, made short and printable for a message.
std::string excerpt(std::string_view text);

/// Of the place `offset` in `text`, counted from 1.
Index line_at(std::string_view text, std::size_t offset);

/// Whether `number` is finite as a T. Every library here keeps its whole numbers in 32 bits.
template <class T>
bool fits(double number) {
  if constexpr (std::is_integral_v<T>) {
    return number >= std::numeric_limits<int>::min() && number <= std::numeric_limits<int>::max() &&
           number == static_cast<int>(number);
  } else {
    return std::abs(number) <= std::numeric_limits<T>::max();
  }
}

template <class T>
[[noreturn]] void reject_number(std::string_view what, std::string_view word) {
  reject("{} has '{}' where a {} number belongs", what, excerpt(word),
         std::is_integral_v<T> ? "32-bit whole" : (std::is_same_v<T, float> ? "finite float32" : "finite"));
}

/// Removes a number from the front of `text`. It must end at a blank, or at one of `ends`.
template <class T>
T take_number(std::string_view& text, std::string_view what, std::string_view ends = {}) {
  const char* const last = text.data() + text.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), last, number);
  const bool whole_word = rest == last || is_blank(*rest) || std::ranges::find(ends, *rest) != ends.end();
  if (error != std::errc() || !whole_word || !fits<T>(number)) reject_number<T>(what, take_word(text));
  text = {rest, last};
  return static_cast<T>(number);
}

Index within(Index number, Index least, Index most, std::string_view what);

void require_count(std::size_t found, Index promised, std::string_view what);

}  // namespace raymill::svm
