#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "raymill/error.hpp"
#include "reference.hpp"
#include "rtk_arguments.hpp"

namespace raymill::cli {
namespace {

/// CLI11 only gathers each option's text. The option itself parses it.
struct Parser {
  const Command* command;
  CLI::App* app;
  std::vector<const CLI::Option*> flags;  ///< One for each of the command's options.
};

CLI::App* add_subcommand(CLI::App& program, const Command& command) {
  const std::size_t space = command.name.find(' ');
  if (space == std::string::npos) return program.add_subcommand(command.name, command.help);
  return program.get_subcommand(command.name.substr(0, space))
      ->add_subcommand(command.name.substr(space + 1), command.help);
}

bool is_flag_with_capital(std::string_view word) {
  return word.starts_with('-') && std::ranges::any_of(word.substr(0, word.find('=')),
                                                      [](char letter) { return letter >= 'A' && letter <= 'Z'; });
}

bool is_mentioned(const Command& command, std::span<const char* const> words) {
  const std::string last_word = command.name.substr(command.name.find(' ') + 1);
  return std::ranges::any_of(words, [&](const char* word) { return strcasecmp(word, last_word.c_str()) == 0; });
}

Parser add_command(CLI::App& program, const Command& command, std::span<const char* const> words) {
  Parser parser{&command, add_subcommand(program, command)};
  // Such a command is only listed: CLI11 compares each new option with all the others.
  if (command.syntax == Syntax::rtk || !is_mentioned(command, words)) return parser;
  for (const Option& option : command.options) {
    const std::string help = help_of(option);
    CLI::Option* flag = option.kind == Option::Kind::flag
                            ? parser.app->add_flag(flags_of(option))
                            : parser.app->add_option(flags_of(option))->type_name(option.hint);
    parser.flags.push_back(flag->description(help)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast));
    if (command.path_lists.contains(option.name)) flag->expected(1, -1)->allow_extra_args()->take_all();
  }
  return parser;
}

void take_extras(const CLI::App& program, const Command& command) {
  const std::vector<std::string> extras = program.remaining(true);
  for (const std::string& extra : extras) {
    if (extra == "--") continue;
    if (command.more_inputs && !extra.empty() && !extra.starts_with('-')) {
      command.more_inputs->emplace_back(extra);
      continue;
    }
    if (extra.starts_with("--")) {
      const Option& meant = find_option(command.options, extra.substr(2, extra.find('=') - 2));
      throw InputError(fmt::format("unknown option '{}'; did you mean {}?", extra, flags_of(meant)));
    }
    throw InputError(fmt::format("unexpected argument '{}'; see raymill {} --help", extra, command.name));
  }
}

void apply_flag(const Option& option, const std::string& value) {
  // CLI11 takes any next word as the value, so that it may be negative.
  if (value.starts_with("--"))
    throw InputError(fmt::format("--{} needs a value, but {} follows it", option.name, value));
  option.parse(value);
}

/// The option itself takes one path at a time.
void apply_each(const Option& option, const std::vector<std::string>& values,
                std::vector<std::filesystem::path>& list) {
  std::vector<std::filesystem::path> all;
  for (const std::string& value : values) {
    apply_flag(option, value);
    all.push_back(*option.path());
  }
  list = std::move(all);
}

void set_options(const Parser& parser) {
  const Options& options = parser.command->options;
  const auto apply_flags = [&] {
    for (std::size_t i = 0; i < options.size(); ++i) {
      const std::vector<std::string>& values = parser.flags[i]->results();
      if (values.empty()) continue;
      const auto list = parser.command->path_lists.find(options[i].name);
      list == parser.command->path_lists.end() ? apply_flag(options[i], values.back())
                                               : apply_each(options[i], values, *list->second);
    }
  };
  apply_flags();
  const auto config = std::ranges::find(options, "config", &Option::name);
  if (config == options.end() || config->path() == nullptr) return;
  load_config(*config->path(), options);
  apply_flags();
}

[[noreturn]] void reject_command(const CLI::App& program, const std::vector<Command>& commands) {
  const std::vector<std::string> extras = program.remaining(true);
  std::string names;
  for (const Command& command : commands) names += (names.empty() ? "" : ", ") + command.name;
  throw InputError(fmt::format("{}; the commands are {}. See raymill --help",
                               extras.empty() ? "a command is needed" : "'" + extras[0] + "' is not a command", names));
}

const Command* parse_own_arguments(int argc, const char* const* argv, const std::vector<Command>& commands) {
  CLI::App program("raymill: fast CT, registration and HOG on GPUs and CPUs.", "raymill");
  // Commands inherit these.
  program.allow_extras()->ignore_case()->require_subcommand(0, 1);
  // With this for every option of every command, parsing took 23 ms.
  program.option_defaults()->ignore_case(std::any_of(argv, argv + argc, is_flag_with_capital));
  program.set_version_flag("--version", fmt::format("raymill {}", version()));
  program.add_subcommand("simulate", "Write data whose true answer is known.");
  program.add_subcommand("hog", "Describe, score and find objects in images as OpenCV's HOG and SVM do.");

  std::vector<Parser> parsers;
  parsers.reserve(commands.size());
  for (const Command& command : commands) parsers.push_back(add_command(program, command, std::span(argv, argc)));
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }

  for (const Parser& parser : parsers) {
    if (!parser.app->parsed()) continue;
    if (parser.command->syntax == Syntax::rtk) throw InputError(parser.command->name + " must be the first argument");
    take_extras(program, *parser.command);
    set_options(parser);
    return parser.command;
  }
  reject_command(program, commands);
}

}  // namespace

const Command* parse_arguments(int argc, const char* const* argv, const std::vector<Command>& commands) {
  // One of RTK's programs is named by a link to this one, or by the first argument.
  const std::span words(argv, argc);
  for (std::size_t at = 0; at < std::min<std::size_t>(words.size(), 2); ++at) {
    const std::string name = at == 0 ? std::filesystem::path(words[0]).filename().string() : words[at];
    const auto command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end() || command->syntax != Syntax::rtk) continue;
    return parse_rtk_arguments(words.subspan(at + 1), *command) ? &*command : nullptr;
  }
  return parse_own_arguments(argc, argv, commands);
}

}  // namespace raymill::cli
