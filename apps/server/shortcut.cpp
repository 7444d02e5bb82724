#include "shortcut.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "client.hpp"
#include "surroundings.hpp"

namespace raymill::server {
namespace {

constexpr std::array<std::string_view, 7> jobs{"recon", "center", "rtkfdk", "register", "hog", "simulate", "demo"};

/// `hand_over` then waits in earnest.
constexpr Seconds patience{0.1};

/// Whether it could keep the command from the daemon, or hide a path. A flag may be abbreviated, and in any case.
bool needs_parsing(std::string_view word) {
  if (!word.starts_with("--")) {  // Letters may run on into a value.
    return word == "-h" ||
           (word.size() > 2 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0);
  }
  const std::string_view flag = word.substr(0, word.find('='));
  return std::ranges::any_of(std::array{"--config", "--help", "--no-daemon"},
                             [&](const char* name) { return strncasecmp(name, flag.data(), flag.size()) == 0; });
}

bool could_name_private_file(std::string_view word) {
  if (word.starts_with("--")) {
    if (word.find('=') == std::string_view::npos) return false;
    word.remove_prefix(word.find('=') + 1);
  }
  return word.starts_with('~') || is_private(word);
}

}  // namespace

std::optional<int> hand_over_unparsed(std::span<const char* const> arguments, const std::stop_token& stop) {
  if (arguments.size() < 2 || is_launched()) return std::nullopt;
  const Words words = words_of(arguments);
  if (std::ranges::count(jobs, words[0]) == 0 || std::ranges::any_of(words, needs_parsing)) return std::nullopt;
  const auto accepts = [&](const Session& session) {
    // The same program, with the same variables, would load the files that the daemon did. They may have changed since.
    const Words code = from_exact(session.greeting.at("code"));
    // News of a mistyped option must not wait for other jobs.
    return session.greeting.at("idle") == true && code.at(0) == own_program() && session.differences(code).empty() &&
           std::ranges::none_of(words, could_name_private_file);
  };
  return offer(arguments, {.accepts = accepts, .patience = patience, .is_quiet = true, .warns = false}, stop);
}

}  // namespace raymill::server
