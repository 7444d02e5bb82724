#include "raymill/shell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace raymill {
namespace {

bool is_plain(unsigned char letter) {
  return letter < 0x80 &&
         (std::isalnum(letter) != 0 || std::string_view("%+,-./:=@_").find(char(letter)) != std::string::npos);
}

}  // namespace

std::string shell_word(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  const auto is_printable = [](unsigned char letter) { return letter >= ' ' && letter <= '~'; };
  const bool needs_escapes = !std::ranges::all_of(word, is_printable);
  std::string text = needs_escapes ? "$'" : "'";
  for (const char letter : word) {
    if (needs_escapes && (!is_printable(letter) || letter == '\'' || letter == '\\')) {
      text += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else {
      text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
  }
  return text + "'";
}

}  // namespace raymill
