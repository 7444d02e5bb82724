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

constexpr std::string_view comment_marks = "#%!";

std::string_view without_comment(std::string_view line) {
  const std::size_t start = std::min(line.find_first_of(comment_marks), line.find("//"));
  return start < line.size() && !is_spreadsheet_error(line.substr(start)) ? line.substr(0, start) : line;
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
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> spellings{{
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\uFEFF", ""},
      {"\u00A0", " "},
      {"\u202F", " "},
      {"\u2212", "-"},
      {"\u2013", "-"},
      {"\u00B0", " deg "},
      {"\x1A", ""},
  }};
  for (const auto& [from, to] : spellings) {
    if (contains(text, from)) text = replaced(text, from, to);
  }
  return text;
}

std::string_view without_padding(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = without_blanks(text);
    for (const std::string_view mark : {"\uFEFF", "\u00A0", "\x1A"}) {
      if (text.starts_with(mark)) text.remove_prefix(mark.size());
      if (text.ends_with(mark)) text.remove_suffix(mark.size());
    }
  }
  return text;
}

bool is_spreadsheet_error(std::string_view text) {
  constexpr std::array errors{"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"};
  const std::string start = lower_case(std::string(text.substr(0, 16)));
  return std::ranges::any_of(errors, [&](std::string_view error) {
    if (!start.starts_with(error)) return false;
    const std::size_t next = start.find_first_not_of(' ', error.size());
    return next == std::string::npos || start[next] < 'a' || start[next] > 'z';
  });
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view content = without_comment(line);
    if (content.find_first_not_of(" \t,;\"") != std::string_view::npos) lines.push_back({number, content});
  }
  return lines;
}

std::string_view line_above(std::string_view text, const Line& row) {
  const std::string_view above = without_blanks({text.begin(), row.text.begin()});
  const std::string_view line = above.substr(above.rfind('\n') + 1);
  return line.substr(std::min(line.find_first_not_of(std::string(comment_marks) + "/ "), line.size()));
}

std::vector<std::string> fields_of(std::string_view line, char decimal_mark) {
  return split(line, std::string(" \t\f\v;|\"'[]") + (decimal_mark == ',' ? "" : ","));
}

std::vector<std::string_view> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  for (std::size_t begin = 0; begin <= line.size(); begin += cells.back().size() + 1) {
    const std::size_t closing = line.substr(begin).starts_with('"') ? line.find_first_of("\"\n", begin + 1) : begin;
    cells.push_back(line.substr(begin, line.find(delimiter, closing < line.size() ? closing : begin) - begin));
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

bool names_counter(const std::vector<std::string>& title) {
  return title.size() == 1 && is_one_of(title[0], {"frame", "index", "view", "projection", "proj", "image"});
}

bool sounds_like_prose(const std::vector<std::string>& title) {
  return std::ranges::any_of(title, [](const std::string& word) {
    return is_one_of(word, {"and", "are", "as", "at", "by", "each", "for", "from", "in", "is", "of", "per", "the",
                            "then", "this", "to", "vs", "with"});
  });
}

bool names_usual_column(const std::vector<std::string>& title) {
  const auto is_usual = [](const std::string& word) {
    return is_one_of(
        word, {"t",      "time",        "timestamp", "seconds", "exposure", "current", "ring", "monitor", "i0",
               "energy", "temperature", "x",         "y",       "z",        "dx",      "dy",   "dz",      "confidence",
               "peak",   "error",       "score",     "i",       "n",        "nr",      "idx",  "file",    "filename"});
  };
  return names_counter(title) || (std::ranges::any_of(title, is_usual) && !sounds_like_prose(title));
}

void require_frame_order(std::span<const Line> rows, std::span<const std::vector<std::string>> titles, char delimiter,
                         std::string_view name) {
  const auto counter = std::ranges::find_if(titles, names_counter);
  if (counter == titles.end()) return;
  std::optional<double> first;
  std::optional<double> before;
  for (const Line& row : rows) {
    const std::vector<std::string_view> cells = cells_of(row.text, delimiter);
    const auto number = cells.size() == titles.size() ? number_in_cell(cells[counter - titles.begin()]) : std::nullopt;
    if (!first) first = number;
    // A counter that starts again, as with each turn or file, is no sign of sorting.
    if (number && before && *number < *before && number != first) {
      reject(
          "{0}, line {1}: {2} {3} follows {2} {4}; sort the rows into the projections' order, or remove that column if "
          "they are in it",
          name, row.number, counter->front(), *number, *before);
    }
    before = number;
  }
}

}  // namespace raymill
