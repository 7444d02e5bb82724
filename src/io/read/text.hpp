// Lines and numbers of text files, as people type them and programs save them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

/// Takes a pipe too, as `--angles <(seq 0 179)` gives. `what` the file should hold is for messages.
std::string contents_of(const std::filesystem::path& path, std::string_view what, Index longest = 64'000'000);

void require_text(std::string_view text, std::string_view name);

/// With one kind of line end and without typographic marks.
std::string plain(std::string text);

struct Line {
  Index number = 0;
  std::string_view text;  ///< Without its comment.
};

/// Of plain text, without the blank ones.
std::vector<Line> lines_of(std::string_view text);

/// The words of a row of numbers.
std::vector<std::string> fields_of(std::string_view line, char decimal_mark);

/// The cells of a table's line, the empty ones too unless spaces part them.
std::vector<std::string_view> cells_of(std::string_view line, char delimiter);

struct LeadingNumber {
  double number = 0;
  std::string_view rest;
};

std::optional<LeadingNumber> leading_number(std::string_view word, char decimal_mark);

/// Nothing unless the word is one finite number.
std::optional<double> number_in(std::string_view word, char decimal_mark = '.');

/// The same for a table's cell, which may have quotes and either decimal mark.
std::optional<double> number_in_cell(std::string_view cell);

/// Of a column's title in lower case, without punctuation and units.
std::vector<std::string> title_words(std::string_view text);

}  // namespace raymill
