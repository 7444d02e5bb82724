// The Python of a PyHST parameter file, cut into statements. Nothing is evaluated.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "raymill/array.hpp"

namespace raymill::pyhst {

struct Statement {
  Index line = 0;
  std::string name;            ///< The word that it starts with, if any.
  bool is_assignment = false;  ///< Of the form `name = rest`.
  std::string rest;            ///< Without comments, and on one line.
};

/// `file` is for messages.
std::vector<Statement> statements_of(std::string_view text, std::string_view file);

/// The parts between the `separator`s that are outside quotes, without their blanks.
std::vector<std::string_view> parts_of(std::string_view text, char separator);

/// What a string literal holds. Other text stays as it is.
std::string_view unquoted(std::string_view text);

}  // namespace raymill::pyhst
