// What the fuzzers call. An input is a line that names a parser, and then that parser's files with `seam` between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace raymill::fuzz {

inline constexpr std::string_view seam = "\n=====\n";

struct Parser {
  std::string_view harness;  ///< Parsers that share one are fuzzed together.
  std::string_view name;
  std::vector<std::string> files;  ///< In the working folder. Those that the input lacks are absent.

  /// May throw an `InputError`, and nothing else. It also gets the whole input.
  void (*read)(std::string_view input);

  /// The input can name other files, so it may have no slash.
  bool names_files = false;
};

std::vector<Parser> file_parsers();
std::vector<Parser> request_parsers();

/// Makes a finding of a wrong answer.
void expect(bool truth, const char* what);

}  // namespace raymill::fuzz
