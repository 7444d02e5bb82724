#include "rtk_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <sstream>
#include <system_error>
#include <utility>

#include "console.hpp"
#include "raymill/error.hpp"
#include "reference.hpp"

namespace raymill::cli {
namespace {

using Names = std::vector<std::string_view>;

/// The text given for each option, by name.
using Given = std::map<std::string, std::string>;

/// Each has its first letter as a short flag.
constexpr std::array<std::string_view, 8> lettered{"geometry", "output",    "path",    "regexp",
                                                   "lowmem",   "divisions", "verbose", "help"};

/// RTK lacks these, so they are never abbreviated: that would make some of RTK's abbreviations ambiguous.
constexpr std::array<std::string_view, 9> extras{"precision", "dry-run", "devices", "device-memory", "memory",
                                                 "scratch",   "report",  "quiet",   "no-daemon"};

template <class... Args>
[[noreturn]] void reject_usage(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

const Option& by_name(const Options& options, std::string_view name) {
  if (const auto exact = std::ranges::find(options, name, &Option::name); exact != options.end()) return *exact;
  Names longer;
  for (const Option& option : options) {
    if (option.name.starts_with(name) && std::ranges::count(extras, option.name) == 0) longer.emplace_back(option.name);
  }
  if (longer.size() > 1) reject_usage("--{} is ambiguous: --{}", name, fmt::join(longer, " or --"));
  return longer.empty() ? find_option(options, name) : by_name(options, longer[0]);
}

const Option& by_letter(const Options& options, char letter) {
  if (letter == 'V') return by_name(options, "version");
  const auto* name = std::ranges::find(lettered, letter, [](std::string_view word) { return word[0]; });
  if (name == lettered.end()) reject_usage("unknown option '-{}'; see rtkfdk --help", letter);
  return by_name(options, *name);
}

/// A list that is given again grows.
void note(Given& given, const Option& option, std::string_view value) {
  std::string& text = given[option.name];
  if (option.kind != Option::Kind::list) text.clear();
  text.append(text.empty() ? "" : ",").append(value);
}

class Words {
 public:
  Words(std::span<const char* const> words, const Options& options) : rest_(words), options_(options) {}

  Given read() {
    while (!rest_.empty()) {
      const std::string_view word = next();
      if (word.size() < 2 || word[0] != '-' || word == "--") {
        reject_usage("unexpected argument '{}'; lists take commas, and a pattern needs quotes", word);
      }
      word[1] == '-' ? read_long(word.substr(2)) : read_letters(word.substr(1));
    }
    return given_;
  }

 private:
  std::string_view next() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  std::string_view value_for(const Option& option) {
    if (option.kind == Option::Kind::flag) return "true";
    if (rest_.empty() || std::string_view(rest_.front()).starts_with("--")) {
      reject_usage("--{} needs a value", option.name);
    }
    return next();
  }

  void read_long(std::string_view word) {
    const std::size_t equals = word.find('=');
    const Option& option = by_name(options_, word.substr(0, equals));
    note(given_, option, equals == std::string_view::npos ? value_for(option) : word.substr(equals + 1));
  }

  void read_letters(std::string_view letters) {
    while (!letters.empty()) {
      const Option& option = by_letter(options_, letters[0]);
      letters.remove_prefix(1);
      const bool is_attached = option.kind != Option::Kind::flag && !letters.empty();
      note(given_, option, is_attached ? std::exchange(letters, {}) : value_for(option));
    }
  }

  std::span<const char* const> rest_;
  const Options& options_;
  Given given_;
};

/// Cuts one word, which may be in quotes, from the front of `line`, with the `separators` that follow it.
std::string_view cut_word(std::string_view& line, std::string_view separators) {
  const bool is_quoted = line.starts_with('"') || line.starts_with('\'');
  const std::size_t end = is_quoted ? line.find(line[0], 1) : std::min(line.find_first_of(separators), line.size());
  if (end == std::string_view::npos) reject_usage("a quote is not closed");
  const std::string_view word = is_quoted ? line.substr(1, end - 1) : line.substr(0, end);
  line.remove_prefix(std::min(line.find_first_not_of(separators, is_quoted ? end + 1 : end), line.size()));
  return word;
}

void read_config(const std::string& file, const Options& options, Given& given, int depth = 0);

void read_config_line(std::string_view line, const Options& options, Given& given, int depth) {
  if (line.find('\0') != std::string_view::npos) reject_usage("this is not UTF-8 text; save it as UTF-8");
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  if (line.empty() || line[0] == '#') return;
  const std::string_view name = cut_word(line, " \t\r=");
  const std::string_view value = line.starts_with('#') ? "" : cut_word(line, " \t\r");
  if (!line.empty() && line[0] != '#') reject_usage("'{}' follows the value; put text with blanks in quotes", line);
  if (name == "include") return read_config(std::string(value), options, given, depth + 1);
  const Option& option = by_name(options, name);
  note(given, option, option.kind == Option::Kind::flag && value.empty() ? "true" : value);
}

void read_config(const std::string& file, const Options& options, Given& given, int depth) {
  constexpr int deepest = 8;
  constexpr int longest = 1'000'000;
  if (depth > deepest) reject_usage("{} includes itself", file);
  std::ifstream stream(file);
  stream.peek();  // A folder opens, and fails only when read.
  if (stream.fail()) reject_usage("{}: {}", file, std::generic_category().message(errno));
  std::string text(longest + 1, '\0');
  text.resize(stream.read(text.data(), longest + 1).gcount());
  if (text.size() > longest) reject_usage("{} is over 1 MB: too long for a config file", file);
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    try {
      read_config_line(line, options, given, depth);
    } catch (const InputError& error) {
      reject_usage("{}, line {}: {}", file, number, error.what());
    }
  }
}

std::string help_page(const Command& command) {
  std::string page = fmt::format("{}\nUsage: rtkfdk -g XML -p DIR -r PATTERN -o OUTPUT [OPTIONS]\n", command.help);
  for (const Option& option : command.options) {
    page += fmt::format("\n  {:<28}{}", rtk_flags_of(option) + ' ' + option.hint, help_of(option));
  }
  return page;
}

}  // namespace

std::string rtk_flags_of(const Option& option) {
  return (std::ranges::count(lettered, option.name) > 0 ? fmt::format("-{},--", option.name[0]) : "--") + option.name;
}

bool parse_rtk_arguments(std::span<const char* const> words, const Command& command) {
  Options options = command.options;
  for (const char* name : {"help", "version"}) options.push_back({.name = name, .kind = Option::Kind::flag});
  Given given = Words(words, options).read();
  if (given.contains("help") || given.contains("version")) {
    Console(false).result(given.contains("help") ? help_page(command) : fmt::format("raymill {}", version()));
    return false;
  }
  if (given.contains("config")) {
    Given in_file;
    read_config(given["config"], command.options, in_file);
    given.merge(in_file);
  }
  for (const auto& [name, text] : given) by_name(options, name).parse(text);
  return true;
}

}  // namespace raymill::cli
