// Tables whose cells may be quoted, as spreadsheets save them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

class CsvReader {
 public:
  /// Runs of spaces count as one delimiter.
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// Moves to the next row. False at the end.
  bool next();

  /// Without their quotes, and the blanks outside those.
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }
  [[nodiscard]] Index line() const { return line_; }  ///< Where the row starts, from 1.
  [[nodiscard]] char delimiter() const { return delimiter_; }

 private:
  std::string take_cell();
  std::string take_quoted();
  void take_line_end();

  std::string_view rest_;
  char delimiter_;
  std::vector<std::string> cells_;
  Index line_ = 0;
  Index next_line_ = 1;
};

/// A cell that a spreadsheet keeps as text. A name that it would take for a formula or a number gets `./` in front,
/// and so still names the same file.
std::string file_name_cell(std::string_view name);

}  // namespace raymill
