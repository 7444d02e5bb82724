#include "viewer/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace raymill::viewer {
namespace {

bool is_plain(unsigned char letter) {
  return letter < 0x80 &&
         (std::isalnum(letter) != 0 || std::string_view("%+,-./:=@_").find(char(letter)) != std::string::npos);
}

/// Bytes that would not survive the clipboard, or would act on a terminal, are spelt out in bash's `$'...'`.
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

}  // namespace

ReconJob with_settings(ReconJob job, const Request& request) {
  const Options options = options_of(job);
  for (const auto& [key, value] : request.query) {
    if (!key.starts_with("--")) continue;
    const std::string_view name = std::string_view(key).substr(2);
    if (std::ranges::count(adjustable, name) == 0) {
      throw Refusal(forbidden, fmt::format("the page may not set {}; give it to raymill view", key));
    }
    if (name == "delta-beta" && value.empty()) {
      job.steps.delta_beta.reset();
      if (!job.steps.paganin_length) job.steps.unsharp = 0;
    } else {
      if (name == "delta-beta") job.steps.paganin_length.reset();
      find_option(options, name).parse(value);
    }
  }
  return job;
}

std::string command_of(ReconJob job) {
  job = with_absolute_paths(std::move(job));
  ReconJob unset;
  const Options defaults = options_of(unset);
  std::string command = "raymill recon";
  for (const Option& option : options_of(job)) {
    const std::optional<std::string> value = option.print();
    if (!value || (value == find_option(defaults, option.name).print() && !job.stated.contains(option.name))) continue;
    if (option.kind == Option::Kind::flag) {
      command += fmt::format(" --{}{}", option.name, *value == "true" ? "" : "=false");
    } else {
      const std::string flag = option.name == "input" ? "" : option.name == "output" ? " -o" : " --" + option.name;
      command += fmt::format("{} {}", flag, shell_word(*value));
    }
  }
  return command;
}

}  // namespace raymill::viewer
