#include "pyhst/par_file.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill::pyhst {
namespace {

std::string word_of(std::string_view value) {
  return lower_case(std::string(unquoted(without_blanks(plain(std::string(value))))));
}

/// What follows such a statement may or may not run.
bool steers(const Statement& statement) {
  const bool opens_block = is_one_of(statement.name, {"if", "elif", "else", "for", "while", "try", "with", "def"});
  return (opens_block && contains(statement.rest, ":")) || is_one_of(statement.name, {"exec", "execfile"});
}

}  // namespace

ParFile::ParFile(const std::filesystem::path& path) : numbers_(path.string()) {
  const std::string text = contents_of(path, "PyHST's parameters", limits::header_bytes);
  require_text(text, name());
  for (Statement& statement : statements_of(text, name())) {
    if (steers(statement)) {
      reject("{}, line {}: \"{:.40}\" is code, which raymill does not run; write each value out", name(),
             statement.line, statement.rest);
    }
    const std::string key = lower_case(statement.name);
    // Prose may start with a word that is also a key. Code that changes a key spells it in capitals, or has a sign.
    const bool is_prose = statement.name.substr(1) == key.substr(1) && !contains(statement.rest, "=");
    if (statement.is_assignment || !is_prose || contains(key, "_")) statements_[key] = std::move(statement);
  }
  for (const auto& [key, statement] : statements_) {
    if (statement.rest.empty()) empty_lines_[key] = statement.line;
  }
  std::erase_if(statements_,
                [](const auto& entry) { return is_one_of(word_of(entry.second.rest), {"", "n.a.", "n_a_", "none"}); });
  for (const auto& [key, statement] : statements_) numbers_.add(key + "=" + word_of(statement.rest));
}

const Statement* ParFile::find(std::string_view key) const {
  const auto found = statements_.find(lower_case(std::string(key)));
  return found == statements_.end() ? nullptr : &found->second;
}

bool ParFile::is_filled(std::string_view key) const {
  const auto empty = empty_lines_.find(lower_case(std::string(key)));
  if (empty != empty_lines_.end())
    reject("{}, line {}: {} has no value; give one, or N.A.", name(), empty->second, key);
  return has(key);
}

const std::string& ParFile::value(std::string_view key) const {
  const Statement* statement = find(key);
  if (statement == nullptr) reject("{} has no {}", name(), key);
  if (!statement->is_assignment) reject_value(key, "of the form KEY = value; raymill does not run code");
  return statement->rest;
}

void ParFile::reject_value(std::string_view key, std::string_view expected) const {
  const Statement* statement = find(key);
  if (statement == nullptr) reject("{} has no {}", name(), key);
  reject("{}, line {}: {} is \"{:.60}\", not {}", name(), statement->line, key, statement->rest, expected);
}

bool ParFile::seems_on(std::string_view key) const {
  if (!has(key)) return false;
  const std::string word = word_of(find(key)->rest);
  return !is_one_of(word, {"no", "false", "{}", "[]"}) && number_in(word, contains(word, ",") ? ',' : '.') != 0;
}

bool ParFile::flag(std::string_view key, bool absent) const {
  if (!is_filled(key)) return absent;
  const std::string word = word_of(value(key));
  if (!is_one_of(word, {"yes", "true"}) && !number_in(word) && seems_on(key)) reject_value(key, "YES or NO");
  return seems_on(key);
}

std::string ParFile::text(std::string_view key) const {
  const std::string_view text = unquoted(value(key));
  if (text.starts_with('"') || text.starts_with('\'')) reject_value(key, "one name; raymill does not run code");
  return std::string(text);
}

std::string ParFile::text_or(std::string_view key, std::string absent) const {
  return has(key) ? text(key) : std::move(absent);
}

double ParFile::number(std::string_view key) const {
  const std::string word = word_of(value(key));
  if (!number_in(word) && !number_in(word, ',')) reject_value(key, "a plain number");
  return numbers_.number(key);
}

double ParFile::number_or(std::string_view key, double absent) const { return is_filled(key) ? number(key) : absent; }

double ParFile::positive_or(std::string_view key, double absent) const {
  const double found = number_or(key, absent);
  if (found <= 0) reject_value(key, "above 0");
  return found;
}

Index ParFile::integer_or(std::string_view key, Index absent, Index least, Index most) const {
  if (!is_filled(key)) return absent;
  const double found = number(key);
  if (found != std::floor(found) || found < double(least) || found > double(most)) {
    reject_value(key, fmt::format("a whole number from {} to {}", least, most));
  }
  return Index(found);
}

bool ParFile::is_list(std::string_view key) const {
  if (!has(key)) return false;
  const std::string& text = value(key);
  return (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'));
}

std::vector<std::string_view> ParFile::items(std::string_view key, std::string_view expected) const {
  const std::string_view text = value(key);
  std::vector<std::string_view> items = parts_of(text.substr(1, text.size() - 2), ',');
  if (items.back().empty()) items.pop_back();
  for (const std::string_view item : items) {
    const bool is_nested = item == unquoted(item) && item.find_first_of("([{") != std::string_view::npos;
    if (item.empty() || is_nested) reject_value(key, expected);
  }
  return items;
}

std::vector<std::string> ParFile::list(std::string_view key) const {
  constexpr std::string_view expected = "a flat list of numbers or names";
  std::vector<std::string> list;
  for (const std::string_view item : items(key, expected)) list.emplace_back(unquoted(item));
  if (list.empty()) reject_value(key, expected);
  return list;
}

Settings ParFile::dictionary(std::string_view key) const {
  constexpr std::string_view expected = "a flat dictionary of numbers and words";
  Settings entries(origin(key));
  if (!has(key)) return entries;
  if (!value(key).starts_with('{') || !value(key).ends_with('}')) reject_value(key, expected);
  for (const std::string_view item : items(key, expected)) {
    const std::vector<std::string_view> sides = parts_of(item, ':');
    if (sides.size() != 2) reject_value(key, expected);
    const std::string entry = word_of(sides[0]);
    if (entry.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      reject_value(key, expected);
    }
    entries.add(entry + "=" + word_of(sides[1]));
  }
  return entries;
}

}  // namespace raymill::pyhst
