// What each command does once its options are set.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "raymill/daemon.hpp"
#include "raymill/engine.hpp"
#include "raymill/options.hpp"
#include "raymill/ranks.hpp"

namespace raymill::cli {

/// Whose rules a command line follows.
enum class Syntax : std::uint8_t { raymill, rtk };

/// The options that take any number of paths on a command line, and the lists that they fill.
using PathLists = std::map<std::string, std::vector<std::filesystem::path>*>;

struct Command {
  std::string name;  ///< One word, or a group's name and a word.
  std::string help;
  Options options;  ///< They refer to a job that `run` owns.
  std::function<void(const Engine&, const std::stop_token&)> run;
  Syntax syntax = Syntax::raymill;
  std::shared_ptr<std::vector<std::filesystem::path>> more_inputs;  ///< After the first. Null if it takes only one.
  PathLists path_lists;
  std::shared_ptr<DaemonUse> daemon_use;  ///< Null unless it is a job, which a daemon may run.
};

/// `recon` is shared among any `ranks`.
std::vector<Command> make_commands(const Ranks* ranks = nullptr);

}  // namespace raymill::cli
