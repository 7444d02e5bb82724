#include "reference.hpp"

#include <fmt/core.h>

#include "rtk_arguments.hpp"

namespace raymill::cli {
namespace {

constexpr std::string_view introduction = R"(# Commands and options

`raymill options > docs/options.md` writes this page from the tables in `src/options`.

| Kind of value | How it is written |
|---|---|
| Words and units | In any letter case |
| Sizes | `8G`, `8GB` and `1.5g` are powers of 1000; `512MiB` is a power of 1024 |
| Lengths | With a unit: `nm`, `um` or `µm`, `mm`, `cm`, `m`. In cone-beam distances and grids, a bare number is mm |
| Axes | `X,Y,Z`, or one value for all three; Y is the rotation axis |
| Ranges | From 0, leaving out the end: `100:200` |
| Angles | Degrees: `-90:90` |
| Switches | `--overwrite`, or `--overwrite=false` to undo a config file |

The exit status is 0 for success, 2 for bad input or usage, and 1 for any other failure. Ctrl-C, SIGTERM and SIGHUP
cancel a job, with status 1. If a job is stuck, another of them two seconds later ends it at once.

## Config files

The keys of `--config FILE.toml` are the options' names, with `-` or `_`. Flags override the file, an unknown key is an
error, and relative paths start from the file's folder.

```toml
input = "tooth.h5"
output = "slices.h5"
center = 295.9
rows = "0:2"
pixel_size = "1.2um"
overwrite = true
```)";

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) cell += letter == '|' ? std::string("\\|") : std::string(1, letter);
  return cell;
}

}  // namespace

std::string flags_of(const Option& option) {
  if (option.name == "input") return "INPUT";
  return (option.name == "output" ? "-o,--" : "--") + option.name;
}

std::string help_of(const Option& option) {
  const auto value = option.print();
  return value && option.kind != Option::Kind::flag ? fmt::format("{} Default: {}.", option.help, *value) : option.help;
}

std::string reference_page(const std::vector<Command>& commands) {
  std::string page(introduction);
  for (const Command& command : commands) {
    page += fmt::format("\n\n## raymill {}\n\n{}", command.name, command.help);
    if (command.syntax == Syntax::rtk) page += " [rtkfdk.md](rtkfdk.md) has its syntax and what differs.";
    if (!command.options.empty()) page += "\n\n| Option | Value | Meaning |\n|---|---|---|";
    for (const Option& option : command.options) {
      const std::string hint = option.hint.empty() ? "" : "`" + table_cell(option.hint) + "`";
      const std::string flags = command.syntax == Syntax::rtk ? rtk_flags_of(option) : flags_of(option);
      page += fmt::format("\n| `{}` | {} | {} |", flags, hint, table_cell(help_of(option)));
    }
  }
  return page;
}

}  // namespace raymill::cli
