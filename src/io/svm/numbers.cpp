#include "io/svm/numbers.hpp"

namespace raymill::svm {

std::string excerpt(std::string_view text) {
  skip_blanks(text);
  std::string word(text.substr(0, text.substr(0, 40).find_first_of("\r\n")).substr(0, 40));
  std::ranges::replace_if(word, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return word;
}

Index line_at(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
}

Index within(Index number, Index least, Index most, std::string_view what) {
  if (number < least || number > most) reject("{} is {}, but must be from {} to {}", what, number, least, most);
  return number;
}

void require_count(std::size_t found, Index promised, std::string_view what) {
  if (static_cast<Index>(found) != promised) reject("the length of {} is {}, but should be {}", what, found, promised);
}

}  // namespace raymill::svm
