#include "viewer/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "raymill/shell.hpp"

namespace raymill::viewer {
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
