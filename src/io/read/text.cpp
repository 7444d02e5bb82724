#include "io/read/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <fstream>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

}  // namespace

std::string contents_of(const std::filesystem::path& path, std::string_view what, Index longest) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  std::array<char, 65536> block{};
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), stream.gcount());
    if (std::ssize(text) > longest) reject("{} is over {}: too long for {}", path.string(), bytes_text(longest), what);
  }
  if (!stream.eof()) reject("cannot read {} in {}: {}", what, path.string(), last_error());
  return text;
}

void require_text(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos) reject("{} is not UTF-8 text; save it as UTF-8", name);
}

std::string plain(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> spellings{{
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\uFEFF", ""},
      {"\u00A0", " "},
      {"\u2212", "-"},
      {"\u00B0", " deg "},
      {"\x1A", ""},
  }};
  for (const auto& [from, to] : spellings) text = replaced(text, from, to);
  return text;
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view content = line.substr(0, std::min(line.find_first_of("#%!"), line.find("//")));
    if (content.find_first_not_of(" \t,;\"") != std::string_view::npos) lines.push_back({number, content});
  }
  return lines;
}

std::vector<std::string> fields_of(std::string_view line, char decimal_mark) {
  return split(line, std::string(" \t\f\v;|\"'[]") + (decimal_mark == ',' ? "" : ","));
}

std::vector<std::string_view> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  for (std::size_t begin = 0; begin <= line.size(); begin += cells.back().size() + 1) {
    cells.push_back(line.substr(begin, line.find(delimiter, begin) - begin));
  }
  if (delimiter == ' ') std::erase(cells, std::string_view());
  return cells;
}

std::optional<LeadingNumber> leading_number(std::string_view word, char decimal_mark) {
  std::string digits(word);
  if (decimal_mark == ',') {
    if (contains(word, ".") || word.starts_with(',') || word.ends_with(',')) return std::nullopt;
    std::ranges::replace(digits, ',', '.');
  }
  double number = 0;
  const auto [rest, error] =
      std::from_chars(digits.data() + (word.starts_with('+') ? 1 : 0), digits.data() + digits.size(), number);
  if (error != std::errc()) return std::nullopt;
  return LeadingNumber{number, word.substr(rest - digits.data())};
}

std::optional<double> number_in(std::string_view word, char decimal_mark) {
  const std::optional<LeadingNumber> start = leading_number(word, decimal_mark);
  return start && start->rest.empty() && std::isfinite(start->number) ? std::optional(start->number) : std::nullopt;
}

std::vector<std::string> title_words(std::string_view text) {
  std::vector<std::string> words = split(text, " \t\n;|\"'[](){},.:=/_#%!");
  std::erase_if(words, [](const std::string& word) { return is_one_of(word, {"px", "pix", "pixel", "pixels"}); });
  return words;
}

std::optional<double> number_in_cell(std::string_view cell) {
  const std::vector<std::string> fields = fields_of(cell, ',');
  return fields.size() == 1 ? number_in(fields[0], contains(cell, ",") ? ',' : '.') : std::nullopt;
}

}  // namespace raymill
