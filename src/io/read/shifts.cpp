#include "io/read/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using Shifts = std::vector<ViewOffset>;
using Words = std::vector<std::string>;

/// A line that names the columns of those after it.
struct Heading {
  char delimiter = ',';
  std::vector<Words> names;

  Heading(std::string_view line, char delimiter) : delimiter(delimiter) {
    for (const std::string_view cell : cells_of(line, delimiter)) names.push_back(title_words(cell));
    if (delimiter == ' ') std::erase(names, Words());
  }

  [[nodiscard]] Index count(const char* name) const { return std::ranges::count(names, Words{name}); }

  /// Zero if no column has the name, and nothing if the line has no number there.
  [[nodiscard]] std::optional<double> value(std::string_view line, const char* name) const {
    const std::vector<std::string_view> cells = cells_of(line, delimiter);
    if (cells.size() != names.size()) return std::nullopt;
    const auto column = std::ranges::find(names, Words{name});
    return column == names.end() ? 0 : number_in_cell(cells[column - names.begin()]);
  }
};

/// Prose such as `dx, dy in pixels` or `# measured dx` is not one, though it may have a word for each column.
std::optional<Heading> heading_in(std::string_view line, std::string_view next) {
  const std::size_t start = line.find_first_not_of("#%! ");
  const bool is_comment = line.find_first_of("#%!") < start;
  const Words words = title_words(line);
  for (const char delimiter : {';', '\t', '|', ',', ' '}) {
    Heading heading(line.substr(start), delimiter);
    const auto names = [&](const char* name) {
      return heading.count(name) == Index(std::ranges::count(words, name) > 0);
    };
    const Index shifts = heading.count("dx") + heading.count("dy");
    if (shifts == 0 || !names("dx") || !names("dy") || cells_of(next, delimiter).size() != heading.names.size())
      continue;
    const bool is_prose = is_comment ? !std::ranges::all_of(heading.names, names_usual_column)
                                     : std::ranges::any_of(heading.names, sounds_like_prose);
    if (delimiter == ' ' && is_prose) continue;
    if (!is_comment || heading.names.size() != 2 || shifts + heading.count("frame") == 2) return heading;
  }
  return std::nullopt;
}

[[noreturn]] void reject_line(const Line& line, std::string_view name) {
  reject("{}, line {}: \"{:.40}\" does not hold a shift where one should be; start a comment with #", name, line.number,
         line.text);
}

Shifts named_shifts(std::span<const Line> lines, const Heading& heading, std::string_view name) {
  Shifts shifts;
  if (heading.count("dz") > heading.count("dy")) reject("{} has a column dz; the vertical shift is named dy", name);
  require_frame_order(lines, heading.names, heading.delimiter, name);
  for (const Line& line : lines) {
    if (shifts.empty() && title_words(line.text).empty()) continue;  // A row of units.
    const std::optional<double> dx = heading.value(line.text, "dx");
    const std::optional<double> dy = heading.value(line.text, "dy");
    if (!dx || !dy) reject_line(line, name);
    shifts.push_back({*dx, *dy});
  }
  return shifts;
}

/// The heading may be a comment, as NumPy writes it.
std::optional<Shifts> read_named(std::string_view text, const std::vector<Line>& lines, std::string_view name) {
  auto next = lines.begin();
  Index number = 0;
  for (const std::string_view line : cells_of(text, '\n')) {
    ++number;
    while (next != lines.end() && next->number <= number) ++next;
    if (next == lines.end() || !(contains(line, "dx") || contains(line, "dy"))) continue;
    if (const auto heading = heading_in(line, next->text)) return named_shifts({next, lines.end()}, *heading, name);
  }
  return std::nullopt;
}

/// Columns without names, as read with one decimal mark.
struct Reading {
  Shifts shifts;
  Line first;
  std::size_t columns = 0;
  Line fault;  ///< The first later line that is not as many numbers, if any.

  [[nodiscard]] bool fits() const { return fault.number == 0 && (columns == 1 || columns == 2); }
};

Reading read_plain(const std::vector<Line>& lines, char decimal_mark) {
  Reading reading;
  for (const Line& line : lines) {
    const Words fields = fields_of(line.text, decimal_mark);
    std::vector<double> row;
    for (const std::string& field : fields) {
      if (const auto number = number_in(field, decimal_mark)) row.push_back(*number);
    }
    const bool is_numbers = !row.empty() && row.size() == fields.size();
    const bool has_failed = std::ranges::any_of(fields, [](const std::string& field) {
      return is_one_of(field, {"nan", "inf"}) || is_spreadsheet_error(field);
    });
    if (reading.shifts.empty() && !is_numbers && !has_failed) continue;
    if (reading.shifts.empty()) reading = {.first = line, .columns = row.size()};
    if (!is_numbers || row.size() != reading.columns) {
      reading.fault = line;
      break;
    }
    reading.shifts.push_back({row[0], row.size() > 1 ? row[1] : 0});
  }
  return reading;
}

Reading choose_reading(Reading points, Reading commas, std::string_view name) {
  // A reading that takes the other's first rows for titles has only lost them.
  const bool commas_fit = commas.fits() && (points.first.number == 0 || commas.first.number <= points.first.number);
  if (commas_fit && points.fits() && points.columns != commas.columns) {
    reject("{}: in \"{:.40}\" the comma may be a decimal comma or part dx from dy; name the columns on a first line",
           name, points.first.text);
  }
  if (commas_fit) return commas;
  if (points.fits()) return points;
  if (points.first.number == 0) reject("{} holds no shifts: no line is only numbers", name);
  if (points.fault.number > 0)
    reject_line(std::max(points.fault, commas.fault, [](const Line& a, const Line& b) { return a.number < b.number; }),
                name);
  reject("{} has {} numbers on a line; name the columns on a first line, as in: frame, dy, dx", name, points.columns);
}

/// Such as `y` for `yshift`, without the words that every title has.
Words axis_words(std::string_view titles) {
  Words words = title_words(titles);
  for (std::string& word : words) {
    for (const std::string_view affix : {"shifts", "shift", "offsets", "offset", "delta", "drift"}) {
      if (word.starts_with(affix)) word.erase(0, affix.size());
      if (word.ends_with(affix)) word.erase(word.size() - affix.size());
    }
  }
  std::erase(words, "");
  return words;
}

/// Prose that has a number, such as `pixels of 1.2 um`, does not give the columns' unit.
void require_pixels(std::string_view heading, std::string_view name) {
  if (heading.find_first_of("0123456789") != std::string_view::npos) return;
  for (const std::string& word : title_words(heading)) {
    if (!is_one_of(word, {"mm", "um", "\u00B5m", "\u03BCm", "nm", "micron", "microns"})) continue;
    reject("{} gives its shifts in {}; divide them by the pixel size", name, word);
  }
}

/// Whether the titles or the numbers say that the first column is something else.
bool doubts_dx(const Reading& reading, std::string_view text) {
  const Words heading = axis_words(line_above(text, reading.first));
  // Not in longer prose, such as `row by row`.
  if (!heading.empty() && heading.size() <= 2 && is_one_of(heading[0], {"row", "rows", "v", "dv", "vert", "z", "dz"}))
    return true;
  const Words words = axis_words({text.begin(), reading.first.text.begin()});
  const auto axis = std::ranges::find_if(
      words, [](const std::string& word) { return is_one_of(word, {"dx", "x", "horizontal", "dy", "y", "vertical"}); });
  const auto skips = [](const ViewOffset& a, const ViewOffset& b) { return b.columns != a.columns + 1; };
  const bool counts_rows = reading.columns == 2 && reading.shifts.size() > 2 &&
                           std::ranges::adjacent_find(reading.shifts, skips) == reading.shifts.end();
  return counts_rows || (axis != words.end() && is_one_of(*axis, {"dy", "y", "vertical"}));
}

Shifts parse_shifts(std::string text, std::string_view name) {
  require_text(text, name);
  text = lower_case(plain(std::move(text)));
  const std::vector<Line> lines = lines_of(text);
  if (std::optional<Shifts> named = read_named(text, lines, name)) return std::move(*named);
  Reading points = read_plain(lines, '.');
  if (points.first.number > 0) require_pixels(line_above(text, points.first), name);
  Reading reading = choose_reading(std::move(points), read_plain(lines, ','), name);
  if (doubts_dx(reading, text)) {
    reject("{}: the first column does not seem to be dx; name the columns on a first line, as in: frame, dy, dx", name);
  }
  return std::move(reading.shifts);
}

Shifts shifts_in(const StoredArray& array) {
  const Shape shape = array.source->shape();
  const Index columns = array.rank < 2 ? 1 : shape[2];
  if (array.rank > 2 || columns > 2) {
    reject("{} is {}; shifts are a list of dx, or rows of dx and dy", array.origin, shape_text(shape));
  }
  const std::vector<double> numbers = numbers_of(*array.source);
  Shifts shifts;
  for (Index at = 0; at < std::ssize(numbers); at += columns) {
    shifts.push_back({numbers[at], columns == 2 ? numbers[at + 1] : 0});
  }
  return shifts;
}

}  // namespace

Shifts read_shifts(const std::filesystem::path& path) {
  std::string text = contents_of(path, "the shifts");
  return text.starts_with(npy_magic) ? shifts_in(open_npy(File::open(path)))
                                     : parse_shifts(std::move(text), path.string());
}

std::optional<Found<Shifts>> given_shifts(const ScanOptions& options, Index views) {
  if (options.shifts.empty() && options.shift_values.empty()) return std::nullopt;
  if (!options.shifts.empty() && !options.shift_values.empty()) reject("give --shifts or their values, not both");
  Found<Shifts> found = options.shifts.empty() ? Found<Shifts>{options.shift_values, "--shifts"}
                                               : Found<Shifts>{read_shifts(options.shifts), options.shifts.string()};
  const Shifts& shifts = found.value;
  if (std::ssize(shifts) != views) {
    reject("{} has {} shifts, but the scan has {} projections", found.origin, shifts.size(), views);
  }
  const auto bad =
      std::ranges::find_if(shifts, [](const ViewOffset& shift) { return !std::isfinite(shift.columns + shift.rows); });
  if (bad != shifts.end()) reject("{}: the shift of projection {} is not finite", found.origin, bad - shifts.begin());
  return found;
}

Fact fact_of(const Found<Shifts>& shifts) {
  const auto [left, right] = std::ranges::minmax(shifts.value, {}, &ViewOffset::columns);
  const auto [top, bottom] = std::ranges::minmax(shifts.value, {}, &ViewOffset::rows);
  return {"shifts",
          fmt::format("dx from {:g} to {:g}, dy from {:g} to {:g}", left.columns, right.columns, top.rows, bottom.rows),
          shifts.origin};
}

}  // namespace raymill
