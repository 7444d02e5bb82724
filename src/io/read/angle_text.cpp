#include "io/read/angle_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>

#include "core/fail.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using Numbers = std::vector<double>;

/// Between numbers, besides the comma.
constexpr std::string_view separators = " \t\f\v;|\"'[]()";
constexpr std::string_view punctuation = " \t\f\v;|\"'[](){},.:=/_-#%!";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

/// In lower case, with one kind of line end and without typographic marks.
std::string plain(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> spellings{{
      {"\r\n", "\n"},
      {"\r", "\n"},
      {"\uFEFF", ""},
      {"\u00A0", " "},
      {"\u2212", "-"},
      {"\u00B0", " deg "},
      {"\x1A", ""},
  }};
  for (const auto& [from, to] : spellings) text = replaced(text, from, to);
  return lower_case(std::move(text));
}

struct Line {
  Index number = 0;
  std::string_view text;  ///< Without its comment.
};

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    lines.push_back({number, line.substr(0, std::min(line.find_first_of("#%!"), line.find("//")))});
  }
  return lines;
}

/// The unit that the file names anywhere, unless it names both.
std::optional<AngleUnit> unit_in(std::string_view text) {
  std::set<AngleUnit> units;
  for (const std::string& word : split(text, std::string(punctuation) + "\n0123456789")) {
    if (const std::optional<AngleUnit> unit = angle_unit(word)) units.insert(*unit);
  }
  return units.size() == 1 ? std::optional(*units.begin()) : std::nullopt;
}

std::optional<double> number_in(std::string word, char decimal_mark) {
  if (decimal_mark == ',') {
    if (word.find('.') != std::string::npos || word.starts_with(',') || word.ends_with(',')) return std::nullopt;
    std::ranges::replace(word, ',', '.');
  }
  double number = 0;
  const char* end = word.data() + word.size();
  const auto [rest, error] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, number);
  const std::string_view suffix(rest, end);
  if (error != std::errc() || !(suffix.empty() || suffix == ":" || angle_unit(suffix))) return std::nullopt;
  return number;
}

std::vector<std::string> fields_of(std::string_view line, char decimal_mark) {
  return split(line, std::string(separators) + (decimal_mark == ',' ? "" : ","));
}

/// The file as read with one decimal mark.
struct Reading {
  std::vector<Numbers> rows;
  std::string_view heading;  ///< The last line of words above the rows.
  Line fault;                ///< The first line among the rows that is not numbers, if any.
  Numbers angles;            ///< Empty if the rows do not say which numbers they are.
};

Reading read_rows(const std::vector<Line>& lines, char decimal_mark) {
  Reading reading;
  for (const Line& line : lines) {
    Numbers row;
    bool has_words = false;
    for (const std::string& field : fields_of(line.text, decimal_mark)) {
      if (const std::optional<double> number = number_in(field, decimal_mark)) {
        row.push_back(*number);
      } else if (!angle_unit(field)) {
        has_words = true;
      }
    }
    if (has_words && !reading.rows.empty()) {
      reading.fault = line;
      break;
    }
    if (has_words) reading.heading = line.text;
    if (!has_words && !row.empty()) reading.rows.push_back(std::move(row));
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

/// The one column whose heading speaks of angles.
std::optional<std::size_t> named_column(std::string_view heading, std::size_t columns) {
  std::vector<std::string> names = split(heading, ",;\t|");
  if (names.size() != columns) names = split(heading, " ");
  if (names.size() != columns) return std::nullopt;
  const auto names_angles = [](const std::string& name) {
    return std::ranges::any_of(split(name, punctuation), [](const std::string& word) {
      return is_one_of(word, {"angle", "angles", "theta", "rotation", "omega"}) || angle_unit(word);
    });
  };
  if (std::ranges::count_if(names, names_angles) != 1) return std::nullopt;
  return std::ranges::find_if(names, names_angles) - names.begin();
}

/// A table's column of angles: the one so named, or the one beside an index.
Numbers column_of_angles(const Reading& reading) {
  std::vector<Numbers> columns(reading.rows.front().size());
  for (const Numbers& row : reading.rows) {
    if (row.size() != columns.size()) return {};
    for (std::size_t column = 0; column < row.size(); ++column) columns[column].push_back(row[column]);
  }
  if (const auto named = named_column(reading.heading, columns.size())) return columns[*named];
  if (columns.size() != 2) return {};
  if (counts_rows(columns[0]) && !has_step(columns[1], 0, 0)) return columns[1];
  return {};
}

Numbers angles_among(const Reading& reading, Index views) {
  if (reading.rows.empty() || reading.fault.number > 0) return {};
  Numbers all;
  for (const Numbers& row : reading.rows) all.insert(all.end(), row.begin(), row.end());
  if (all.size() == reading.rows.size()) return all;
  if (reading.rows.size() == 1 && (views > 1 || all.size() != 2)) return all;
  const bool is_wrapped_list =
      std::ssize(all) == views && std::ranges::adjacent_find(all, std::greater_equal()) == all.end();
  return is_wrapped_list ? all : column_of_angles(reading);
}

[[noreturn]] void reject_unread(const Reading& reading, std::string_view name) {
  if (reading.fault.number > 0) {
    reject("{}, line {}: \"{:.40}\" is not a number; start a comment with #", name, reading.fault.number,
           reading.fault.text);
  }
  if (reading.rows.empty()) reject("{} holds no angles: no line is only numbers", name);
  reject("{} has several numbers on a line, and does not say which is the angle; head that column \"angle\"", name);
}

/// `1,5` is one and a half, or index 1 and angle 5. Where both fit, only equal steps or a heading can tell.
bool has_decimal_commas(const Reading& points, const Reading& commas, std::string_view name, Index views) {
  if (points.angles.empty() || commas.angles.empty() || points.angles == commas.angles) return points.angles.empty();
  if (std::ssize(points.angles) != views) return true;
  if (std::ssize(commas.angles) != views) return false;
  if (split(points.heading, ",").size() == 2 && named_column(points.heading, 2)) return false;
  if (is_evenly_stepped(points.angles) != is_evenly_stepped(commas.angles)) return is_evenly_stepped(commas.angles);
  reject("{}: its commas may be decimal commas (last angle {}) or part columns (last angle {}); write decimal points",
         name, commas.angles.back(), points.angles.back());
}

}  // namespace

StoredAngles parse_angles(std::string text, std::string_view name, Index views) {
  if (text.find('\0') != std::string::npos) reject("{} is neither UTF-8 text nor .npy; save it as UTF-8", name);
  text = plain(std::move(text));
  const std::vector<Line> lines = lines_of(text);
  Reading points = read_rows(lines, '.');
  Reading commas = read_rows(lines, ',');
  points.angles = angles_among(points, views);
  // A reading that takes the other's first rows for headings has only lost them.
  if (commas.rows.size() >= points.rows.size()) commas.angles = angles_among(commas, views);
  if (points.angles.empty() && commas.angles.empty()) reject_unread(points, name);
  return {has_decimal_commas(points, commas, name, views) ? commas.angles : points.angles, unit_in(text)};
}

}  // namespace raymill
