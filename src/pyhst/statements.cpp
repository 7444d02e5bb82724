#include "pyhst/statements.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill::pyhst {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The length of the string literal at the start of `text`, or 0.
std::size_t literal_length(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('\'')) return 0;
  const bool is_triple = text.starts_with(R"(""")") || text.starts_with("'''");
  const std::string_view quote = text.substr(0, is_triple ? 3 : 1);
  const std::size_t end = text.find(quote, quote.size());
  return end == none || (!is_triple && contains(text.substr(0, end), "\n")) ? 0 : end + quote.size();
}

/// A quote or bracket within a bare file name, or in prose, is only a character.
bool follows_an_operator(std::string_view before) {
  before = without_blanks(before);
  return before.empty() || contains("=([{,:", before.substr(before.size() - 1));
}

/// Takes one statement off the front of `text`. Nothing if a bracket stays open.
std::optional<std::string> take_statement(std::string_view& text) {
  std::string statement;
  for (Index depth = 0; !text.empty() || depth > 0;) {
    if (text.empty()) return std::nullopt;
    const char letter = text.front();
    std::size_t length = 1;
    if (depth == 0 && (letter == '\n' || letter == ';')) break;
    if (letter == '#' || letter == '!') {
      length = std::min(text.find('\n'), text.size());
    } else if (letter == '\n' || text.starts_with("\\\n")) {
      length = text.find('\n') + 1;
      statement += ' ';
    } else {
      if (contains("([{", {&letter, 1}) && (depth > 0 || follows_an_operator(statement))) ++depth;
      if (contains(")]}", {&letter, 1}) && depth > 0) --depth;
      if (contains("\"'", {&letter, 1}) && follows_an_operator(statement)) {
        length = std::max<std::size_t>(literal_length(text), 1);
      }
      statement += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  text.remove_prefix(text.empty() ? 0 : 1);
  return statement;
}

Statement taken_apart(std::string_view text, Index line) {
  constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  const std::size_t sign = text.find('=');
  const std::string left(without_blanks(plain(std::string(text.substr(0, sign)))));
  Statement statement{line, left.substr(0, left.find_first_not_of(name_letters))};
  statement.is_assignment = sign != none && statement.name == left;
  statement.rest = without_padding(statement.is_assignment ? text.substr(sign + 1) : text);
  return statement;
}

/// Unlike `plain`, it keeps the characters of file names.
std::string with_plain_line_ends(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n") && text[at] != '\x1A') result += text[at] == '\r' ? '\n' : text[at];
  }
  return result;
}

}  // namespace

std::vector<Statement> statements_of(std::string_view text, std::string_view file) {
  const std::string lines = with_plain_line_ends(text);
  std::vector<Statement> statements;
  Index line = 1;
  for (std::string_view rest = lines; !rest.empty();) {
    const std::string_view before = rest;
    const std::optional<std::string> statement = take_statement(rest);
    if (!statement) reject("{}, line {}: a bracket is never closed", file, line);
    statements.push_back(taken_apart(*statement, line));
    line += std::ranges::count(before.substr(0, before.size() - rest.size()), '\n');
  }
  std::erase_if(statements, [](const Statement& statement) { return statement.name.empty(); });
  return statements;
}

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t begin = 0;
  for (std::size_t at = 0; at <= text.size(); at += std::max<std::size_t>(literal_length(text.substr(at)), 1)) {
    if (at < text.size() && text[at] != separator) continue;
    parts.push_back(without_blanks(text.substr(begin, at - begin)));
    begin = at + 1;
  }
  return parts;
}

std::string_view unquoted(std::string_view text) {
  return !text.empty() && literal_length(text) == text.size() ? text.substr(1, text.size() - 2) : text;
}

}  // namespace raymill::pyhst
