// Options from a TOML file.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

/// toml++ limits the nesting of values, but overflows the stack on a key such as `a.a.a`.
bool has_deep_key(std::string_view text) {
  int dots = 0;
  char closing = '\0';  // Of a string or comment.
  for (const char letter : text) {
    if (letter == '\n' || letter == closing) {
      closing = '\0';
    } else if (closing == '\0' && (letter == '"' || letter == '\'' || letter == '#')) {
      closing = letter == '#' ? '\n' : letter;
    }
    if (closing != '\0') continue;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (letter == '.' && ++dots > limits::nesting) return true;
  }
  return false;
}

toml::table read_toml(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  stream.peek();  // A folder opens, and fails only when read.
  if (stream.fail()) reject("{}: {}", file.string(), std::generic_category().message(errno));
  std::string text(limits::header_bytes + 1, '\0');  // The stream parser seeks, which a pipe cannot.
  text.resize(stream.read(text.data(), std::ssize(text)).gcount());
  if (std::ssize(text) > limits::header_bytes) {
    reject("{} is over {}: too long for a config file", file.string(), bytes_text(limits::header_bytes));
  }
  if (has_deep_key(text)) reject("{} has a key that is nested over {} deep", file.string(), limits::nesting);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    reject(
        "{}, line {}: not valid TOML: {}. Write key = value, with quotes around all but plain numbers, true and false",
        file.string(), error.source().begin.line, error.description());
  }
}

/// The value as it would follow the flag.
std::string text_of(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return fmt::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* truth = value.as_boolean()) return fmt::to_string(truth->get());
  if (!value.is_array()) reject("no option takes a date, a time or a table; put text in quotes");
  std::vector<std::string> items;
  for (const toml::node& item : *value.as_array()) {
    // `exclude = [[10, 20]]` would otherwise be two views.
    if (item.is_array() && item.as_array()->size() != 3) {
      reject("only a matrix has lists in a list; write a range in quotes, as in \"10:20\"");
    }
    items.push_back(text_of(item));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

void set_option(const Option& option, const toml::node& value, const std::filesystem::path& folder) {
  option.parse(text_of(value));
  if (std::filesystem::path* path = option.path()) {
    if (!value.is_string()) reject("'{}' takes one name, in quotes", option.name);
    if (path->native().find_first_of("\b\t\n\f\r") != std::string::npos) {
      reject("a backslash in '{}' gave a control character; write / between folders", option.name);
    }
    *path = folder / *path;
  }
}

}  // namespace

void load_config(const std::filesystem::path& file, const Options& options) {
  std::set<const Option*> seen;
  for (const auto& [key, value] : read_toml(file)) {
    try {
      if (value.is_table()) reject("'{}' is a table; put every option at the top level", key.str());
      const Option& option = find_option(options, key.str());
      if (!seen.insert(&option).second) reject("'{}' is set twice", option.name);
      if (option.name == "config") reject("one config file cannot name another");
      set_option(option, value, file.parent_path());
    } catch (const InputError& error) {
      reject("{}, line {}: {}", file.string(), key.source().begin.line, error.what());
    }
  }
}

}  // namespace raymill
