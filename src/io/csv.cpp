#include "io/csv.hpp"

#include <algorithm>

#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {

bool CsvReader::next() {
  if (rest_.empty()) return false;
  line_ = next_line_;
  cells_.assign(1, take_cell());
  while (rest_.starts_with(delimiter_)) {
    rest_.remove_prefix(1);
    cells_.push_back(take_cell());
  }
  take_line_end();
  return true;
}

std::string CsvReader::take_cell() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
  const std::string quoted = take_quoted();
  const auto ends_cell = [&](char letter) { return letter == delimiter_ || letter == '\n' || letter == '\r'; };
  const std::string_view bare(rest_.begin(), std::ranges::find_if(rest_, ends_cell));
  rest_.remove_prefix(bare.size());
  return quoted + std::string(without_blanks(bare));
}

/// A quote that is not closed at the end of a cell is an ordinary character, so that a stray one swallows no rows.
std::string CsvReader::take_quoted() {
  std::string text;
  if (!rest_.starts_with('"')) return text;
  for (std::size_t at = 1; at < rest_.size(); text += rest_[at++]) {
    if (rest_[at] != '"') continue;
    const char after = ++at < rest_.size() ? rest_[at] : '\n';
    if (after == '"') continue;
    if (after != delimiter_ && !contains(" \r\n", {&after, 1})) break;
    rest_.remove_prefix(at);
    next_line_ += std::ranges::count(text, '\n');
    return text;
  }
  return {};
}

void CsvReader::take_line_end() {
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++next_line_;
}

std::string file_name_cell(std::string_view name) {
  const bool is_misread = name.find_first_of("=+-@ \t\r\n") == 0 || number_in(name).has_value();
  std::string text = (is_misread ? "./" : "") + std::string(name);
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace raymill
