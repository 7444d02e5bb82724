// Lines and numbers of text files, as people type them and programs save them.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.hpp"

namespace raymill {

/// Takes a pipe too, as `--angles <(seq 0 179)` gives. `what` the file should hold is for messages.
std::string contents_of(const std::filesystem::path& path, std::string_view what, Index longest = limits::text_bytes);

void require_text(std::string_view text, std::string_view name);

/// With one kind of line end and without typographic marks.
std::string plain(std::string text);

/// Without the blanks and invisible marks at its ends. Unlike `plain`, it keeps the characters of file names.
std::string_view without_padding(std::string_view text);

/// Whether it starts as `#N/A` does, which is a failed cell and no comment, unless a word follows.
bool is_spreadsheet_error(std::string_view text);

struct Line {
  Index number = 0;
  std::string_view text;  ///< Without its comment.
};

/// Of plain text, without the blank ones.
std::vector<Line> lines_of(std::string_view text);

/// The last line above `row` that is not blank, without the marks that make it a comment. `row` lies in `text`.
std::string_view line_above(std::string_view text, const Line& row);

/// The words of a row of numbers.
std::vector<std::string> fields_of(std::string_view line, char decimal_mark);

/// The cells of a table's line, the empty ones too unless spaces part them. A quoted one keeps its quotes.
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

/// These three take `title_words`. Whether it is `frame`, `index` or the like.
bool names_counter(const std::vector<std::string>& title);

/// Whether it has a word such as `of` or `in`.
bool sounds_like_prose(const std::vector<std::string>& title);

/// Whether tables of angles or shifts often have such a column. Other words may be prose with a word for each column.
bool names_usual_column(const std::vector<std::string>& title);

/// Refuses rows that were sorted by something else than their column `frame`, `index` or the like, if they have one.
void require_frame_order(std::span<const Line> rows, std::span<const std::vector<std::string>> titles, char delimiter,
                         std::string_view name);

}  // namespace raymill
