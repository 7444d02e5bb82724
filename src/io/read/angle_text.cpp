#include "io/read/angle_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>
#include <span>

#include "core/fail.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using Numbers = std::vector<double>;

constexpr std::string_view punctuation = " \t\f\v;|\"'[](){},.:=/_-#%!";

/// The unit that the file names anywhere, unless it names both.
std::optional<AngleUnit> unit_in(std::string_view text) {
  std::set<AngleUnit> units;
  for (const std::string& word : split(text, std::string(punctuation) + "\n0123456789")) {
    if (const std::optional<AngleUnit> unit = angle_unit(word)) units.insert(*unit);
  }
  return units.size() == 1 ? std::optional(*units.begin()) : std::nullopt;
}

/// A number that may carry its unit, or the colon that follows an index.
std::optional<double> angle_in(std::string_view word, char decimal_mark) {
  const std::optional<LeadingNumber> start = leading_number(word, decimal_mark);
  if (!start || !(start->rest.empty() || start->rest == ":" || angle_unit(start->rest))) return std::nullopt;
  return start->number;
}

bool names_angles(std::string_view cell) {
  return std::ranges::any_of(split(cell, punctuation), [](const std::string& word) {
    return is_one_of(word, {"angle", "angles", "theta", "rotation", "rotpos", "omega", "phi", "winkel"}) ||
           angle_unit(word);
  });
}

/// The column of a table whose heading speaks of angles.
struct NamedColumn {
  std::size_t first_line = 0;
  char delimiter = ',';
  std::size_t column = 0;
  std::vector<std::vector<std::string>> titles;
  bool may_be_prose = false;  ///< Such as `angle list` or `angles, sample 3`.
  bool is_clear = false;      ///< By its delimiter, or since the row has only one number.
};

/// Where spaces part them, a unit in brackets belongs to the title before it.
std::vector<std::string_view> titles_in(std::string_view line, char delimiter) {
  std::vector<std::string_view> titles;
  for (const std::string_view cell : cells_of(line, delimiter)) {
    if (delimiter == ' ' && !titles.empty() && cell.find_first_of("([") == 0) {
      titles.back() = {titles.back().begin(), cell.end()};
    } else {
      titles.push_back(cell);
    }
  }
  return titles;
}

std::optional<NamedColumn> column_under(std::string_view heading, std::string_view row, char decimal_mark,
                                        bool has_quotes) {
  const auto is_number = [&](std::string_view cell) {
    const std::vector<std::string> fields = fields_of(cell, decimal_mark);
    return fields.size() == 1 && angle_in(fields[0], decimal_mark);
  };
  if (!names_angles(heading)) return std::nullopt;
  for (const char delimiter : {';', '\t', '|', ',', ' '}) {
    const std::vector<std::string_view> names = titles_in(heading, delimiter);
    if ((delimiter == decimal_mark && !has_quotes) || names.size() < 2 || std::ranges::any_of(names, is_number))
      continue;
    const std::vector<std::string_view> cells = cells_of(row, delimiter);
    if (cells.size() != names.size() || std::ranges::none_of(cells, is_number)) continue;
    if (std::ranges::count_if(names, names_angles) != 1) continue;
    NamedColumn named{.delimiter = delimiter,
                      .column = std::size_t(std::ranges::find_if(names, names_angles) - names.begin()),
                      .may_be_prose = delimiter == ' ' || (contains(heading, ", ") && !contains(row, ", ")),
                      .is_clear = (delimiter != ' ' && !contains(heading, std::string{delimiter, ' '})) ||
                                  std::ranges::count_if(cells, is_number) == 1};
    std::ranges::transform(names, std::back_inserter(named.titles), title_words);
    return named;
  }
  return std::nullopt;
}

/// `time angle` does. `sample rotation` and `in degrees` only happen to have a word for each column.
bool plainly_names_columns(const NamedColumn& named, std::span<const Line> rows, bool is_comment) {
  if (named.is_clear) return true;
  const auto& titles = named.titles;
  if (!is_comment && titles.size() > 2) return std::ranges::none_of(titles, sounds_like_prose);
  for (std::size_t column = 0; column < titles.size(); ++column) {
    if (column == named.column) continue;
    if (!names_usual_column(titles[column])) return false;
    const auto has_fraction = [&](const Line& row) {
      const std::vector<std::string_view> cells = cells_of(row.text, named.delimiter);
      const double number = column < cells.size() ? number_in_cell(cells[column]).value_or(0) : 0;
      return number != std::floor(number);
    };
    // Such as `projection angles`, or `view angle` over something that does not count views.
    if (names_counter(titles[column]) &&
        ((named.delimiter == ' ' && std::ranges::count(titles[named.column], "angles") > 0 && titles.size() == 2) ||
         std::ranges::any_of(rows, has_fraction))) {
      return false;
    }
  }
  return true;
}

/// A heading that is a comment, as NumPy writes it, counts only above the first line.
std::optional<NamedColumn> find_named_column(std::string_view text, const std::vector<Line>& lines, char decimal_mark) {
  const bool has_quotes = contains(text, "\"");
  for (std::size_t line = lines.size(); line-- > 0;) {
    const std::string_view heading = line > 0 ? lines[line - 1].text : line_above(text, lines[0]);
    if (std::optional<NamedColumn> named = column_under(heading, lines[line].text, decimal_mark, has_quotes)) {
      named->first_line = line;
      return named;
    }
  }
  return std::nullopt;
}

/// The file as read with one decimal mark.
struct Reading {
  std::optional<NamedColumn> named;  ///< If so, the rows hold only that column.
  std::vector<Numbers> rows;
  bool has_commas = false;
  bool doubts_index = false;  ///< Words that may be a heading call the first column the angle.
  Line title;                 ///< The last line of words above unnamed rows, if any.
  Line fault;                 ///< The first line among the rows that is not numbers, if any.
  Numbers angles;             ///< Empty if the rows do not say which numbers they are.
};

/// Nothing if there are words besides units.
std::optional<Numbers> numbers_in(std::string_view text, char decimal_mark) {
  Numbers row;
  for (const std::string& field : fields_of(text, decimal_mark)) {
    const std::optional<double> number = angle_in(field, decimal_mark);
    if (!number && !angle_unit(field)) return std::nullopt;
    if (number) row.push_back(*number);
  }
  return row;
}

std::optional<Numbers> named_number_in(std::string_view line, const NamedColumn& named, char decimal_mark) {
  const std::vector<std::string_view> cells = cells_of(line, named.delimiter);
  if (cells.size() != named.titles.size()) return std::nullopt;
  std::optional<Numbers> row = numbers_in(cells[named.column], decimal_mark);
  return row && row->size() == 1 ? row : std::nullopt;
}

Reading read_rows(std::string_view text, const std::vector<Line>& lines, char decimal_mark) {
  Reading reading{find_named_column(text, lines, decimal_mark)};
  if (const std::optional<NamedColumn>& named = reading.named) {
    const bool is_comment = named->first_line == 0;
    if (!plainly_names_columns(*named, std::span(lines).subspan(named->first_line), is_comment)) {
      const std::vector<std::string>& last = named->titles.back();
      const bool is_caption = is_comment && last.size() == 1 && is_one_of(last[0], {"list", "table"});
      reading.doubts_index = named->column == 0 && !is_caption;
      reading.named.reset();
    }
  }
  for (const Line& line : std::span(lines).subspan(reading.named ? reading.named->first_line : 0)) {
    std::optional<Numbers> row =
        reading.named ? named_number_in(line.text, *reading.named, decimal_mark) : numbers_in(line.text, decimal_mark);
    if (!row && (reading.named || !reading.rows.empty() || is_spreadsheet_error(line.text))) {
      reading.fault = line;
      break;
    }
    if (!row) reading.title = line;
    const bool heads_index = reading.rows.empty() && line.text == ",0";  // As pandas saves a list.
    if (!row || row->empty() || heads_index) continue;
    reading.has_commas |= line.text.find(',') != std::string_view::npos;
    reading.rows.push_back(std::move(*row));
  }
  return reading;
}

bool has_step(const Numbers& numbers, double step, double tolerance) {
  const auto differs = [&](double a, double b) { return !(std::abs(b - a - step) <= tolerance); };
  return std::ranges::adjacent_find(numbers, differs) == numbers.end();
}

bool is_evenly_stepped(const Numbers& numbers) {
  const double step = (numbers.back() - numbers.front()) / static_cast<double>(numbers.size() - 1);
  return step != 0 && has_step(numbers, step, 0.01 * std::abs(step));
}

bool counts_rows(const Numbers& column) { return column[0] == std::floor(column[0]) && has_step(column, 1, 0); }

/// Half a turn or a whole one, in degrees or radians, whether or not the last step is there.
bool spans_a_scan(const Numbers& angles) {
  const auto [least, most] = std::ranges::minmax(angles);
  const double slack = 2.5 / static_cast<double>(angles.size());
  return std::ranges::any_of(std::array{180.0, 360.0, std::numbers::pi, 2 * std::numbers::pi},
                             [span = most - least, slack](double turn) { return std::abs(span / turn - 1) < slack; });
}

/// The second of two columns, if the first is an index.
Numbers beside_index(const std::vector<Numbers>& rows) {
  Numbers index;
  Numbers angles;
  for (const Numbers& row : rows) {
    if (row.size() != 2) return {};
    index.push_back(row[0]);
    angles.push_back(row[1]);
  }
  return counts_rows(index) && !has_step(angles, 0, 0) ? angles : Numbers();
}

/// An index could itself be a scan in steps of one degree, beside the time or a monitor's counts.
bool index_may_be_angles(const Reading& reading) {
  const std::size_t count = reading.angles.size();
  const bool has_index = count == reading.rows.size() && reading.rows[0].size() == 2;
  return has_index && count >= 180 && count <= 361 && !spans_a_scan(reading.angles);
}

Numbers angles_among(const Reading& reading, Index views) {
  if (reading.rows.empty() || reading.fault.number > 0) return {};
  Numbers all;
  for (const Numbers& row : reading.rows) all.insert(all.end(), row.begin(), row.end());
  // Prose over an index and the angles.
  if (reading.named && reading.named->may_be_prose && reading.named->column == 0 && counts_rows(all)) return {};
  if (all.size() == reading.rows.size()) return all;
  if (reading.rows.size() == 1 && (views > 1 || all.size() != 2)) return all;
  const bool is_wrapped_list =
      std::ssize(all) == views && std::ranges::adjacent_find(all, std::greater_equal()) == all.end();
  if (is_wrapped_list) return all;
  return reading.doubts_index ? Numbers() : beside_index(reading.rows);
}

[[noreturn]] void reject_unread(const Reading& reading, std::string_view name) {
  if (reading.fault.number > 0) {
    reject("{}, line {}: \"{:.40}\" is not an angle; start a comment with #", name, reading.fault.number,
           reading.fault.text);
  }
  if (reading.rows.empty()) reject("{} holds no angles: no line is only numbers, and no column is named angle", name);
  reject(
      "{} has several numbers on a line, and it is unclear which is the angle; keep one angle a line, or part the "
      "columns with commas under a heading such as time,angle",
      name);
}

/// `1,5` is one and a half, or index 1 and angle 5. Where both fit, only equal steps or a heading can tell.
bool has_decimal_commas(const Reading& points, const Reading& commas, std::string_view name, Index views) {
  if (points.angles.empty() || commas.angles.empty() || points.angles == commas.angles) return points.angles.empty();
  if (std::ssize(points.angles) != views) return true;
  if (std::ssize(commas.angles) != views) return false;
  if (points.named && points.named->column > 0) return false;
  if (is_evenly_stepped(points.angles) != is_evenly_stepped(commas.angles)) return is_evenly_stepped(commas.angles);
  reject("{}: its commas may be decimal commas (last angle {}) or part columns (last angle {}); write decimal points",
         name, commas.angles.back(), points.angles.back());
}

}  // namespace

StoredAngles parse_angles(std::string text, std::string_view name, Index views) {
  require_text(text, name);
  text = lower_case(plain(std::move(text)));
  const std::vector<Line> lines = lines_of(text);
  if (lines.size() > 1 && lines[0].text == "index") reject("{} has an index, but no column of angles", name);
  Reading points = read_rows(text, lines, '.');
  Reading commas = read_rows(text, lines, ',');
  points.angles = angles_among(points, views);
  // A reading that takes the other's first rows for headings has only lost them.
  if (commas.has_commas && commas.rows.size() >= points.rows.size()) commas.angles = angles_among(commas, views);
  if (points.angles.empty() && commas.angles.empty()) reject_unread(points, name);
  Reading& reading = has_decimal_commas(points, commas, name, views) ? commas : points;
  // Only after that choice, since a doubt of `1,5` as an index and an angle does not make it a decimal.
  if (index_may_be_angles(reading)) reject_unread(reading, name);
  if (const std::optional<NamedColumn>& named = reading.named) {
    require_frame_order(std::span(lines).subspan(named->first_line), named->titles, named->delimiter, name);
  }
  if (std::ssize(reading.angles) == views - 1 && reading.title.number > 0) {
    reject("{} has {} angles, but the scan has {} projections; line {}, \"{:.40}\", was taken for a title", name,
           views - 1, views, reading.title.number, reading.title.text);
  }
  return {std::move(reading.angles), unit_in(text)};
}

}  // namespace raymill
