// Forms that are numbers, quantities, ranges and paths.
#include "options/forms.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "options/words.hpp"

namespace raymill::form {
namespace {

constexpr Index to_the_end = std::numeric_limits<Index>::max();
constexpr Index largest_exact = Index{1} << 53;

struct Quantity {
  double number = 0;
  std::string unit;  ///< Whatever follows the number, folded.
};

std::optional<Quantity> read_quantity(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  return Quantity{number, folded(text.substr(end - text.data()))};
}

Quantity parse_quantity(std::string_view text) {
  const std::optional<Quantity> quantity = read_quantity(text);
  if (!quantity) reject("'{}' is not a number", text);
  if (!std::isfinite(quantity->number)) reject("'{}' is not a finite number", text);
  if (quantity->unit.starts_with(',')) reject("'{}' has a comma; write one number, with a point for decimals", text);
  return *quantity;
}

double parse_number(std::string_view text) {
  const Quantity quantity = parse_quantity(text);
  if (!quantity.unit.empty()) reject("'{}' is not a number", text);
  return quantity.number;
}

template <class T>
T parse_within(std::string_view text, T least, T most) {
  const double number = parse_number(text);
  if (std::is_integral_v<T> && number != std::floor(number)) reject("'{}' is not a whole number", text);
  if (number < least || number > most) reject("{} is not between {} and {}", trimmed(text), least, most);
  return static_cast<T>(number);
}

template <class T>
std::string print_number(T number) {
  return fmt::format("{}", number);
}

Index parse_bytes(std::string_view text) {
  const auto [number, unit] = parse_quantity(text);
  if (unit.empty() && number < 1e6) reject("'{}' needs a unit, as in 8G or 512M", text);
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string suffix = unit.substr(power == 0 ? 0 : 1);
  const bool binary = power > 0 && (suffix == "i" || suffix == "ib");
  if (!binary && !suffix.empty() && suffix != "b") reject("'{}' is not a size such as 8G, 1.5GB or 512MiB", text);
  const double bytes = std::round(number * std::pow(binary ? 1024.0 : 1000.0, power));
  if (bytes < 1 || bytes >= 0x1p63) reject("'{}' is not a usable size", text);
  return static_cast<Index>(bytes);
}

/// A bare number is millimetres.
double parse_position(std::string_view text) {
  // The micro sign and the Greek letter look alike.
  constexpr std::array<std::pair<std::string_view, double>, 9> per_millimetre{{{"nm", 1e6},
                                                                               {"um", 1e3},
                                                                               {"\u00b5m", 1e3},
                                                                               {"\u03bcm", 1e3},
                                                                               {"micron", 1e3},
                                                                               {"microns", 1e3},
                                                                               {"mm", 1},
                                                                               {"cm", 0.1},
                                                                               {"m", 0.001}}};
  const auto [number, unit] = parse_quantity(text);
  if (unit.empty()) return number;
  for (const auto& [name, count] : per_millimetre) {
    if (unit == name) return number / count;
  }
  reject("'{}' is not a length in nm, um, mm, cm or m", text);
}

double parse_length(std::string_view text) {
  const double length = parse_position(text);
  if (length < 1e-9 || length > 1e6) reject("'{}' is not a length between 0.001nm and 1000m", text);
  return length;
}

double parse_millimetres(std::string_view text) {
  if (parse_quantity(text).unit.empty()) reject("'{0}' needs a unit, as in {0}um or {0}mm", trimmed(text));
  return parse_length(text);
}

std::string print_millimetres(double length) { return fmt::format("{}mm", length); }

std::pair<std::string_view, std::string_view> parse_ends(std::string_view text, std::string_view example) {
  const std::vector<std::string_view> ends = split(text, ':');
  if (ends.size() != 2) reject("'{}' is not two numbers with a colon between, as in {}", text, example);
  return {ends[0], ends[1]};
}

Range parse_index_range(std::string_view text) {
  const auto index = [](std::string_view part) { return parse_within<Index>(part, 0, largest_exact); };
  if (const auto alone = read_quantity(text); alone && alone->unit.empty()) return {index(text), index(text) + 1};
  const auto [begin, end] = parse_ends(text, "100:200");
  const Range range{begin.empty() ? 0 : index(begin), end.empty() ? to_the_end : index(end)};
  if (range.size() <= 0) reject("{} is empty; a range counts from 0 and leaves out its end", text);
  return range;
}

ValueRange parse_value_range(std::string_view text) {
  const auto [low, high] = parse_ends(text, "-0.01:0.02");
  const ValueRange range{parse_number(low), parse_number(high)};
  if (range.low >= range.high) reject("in {}, the first value must be less than the second", text);
  return range;
}

std::optional<Quantity> read_degrees(std::string_view text) {
  std::optional<Quantity> angle = read_quantity(text);
  return angle && (angle->unit.empty() || angle->unit == "deg" || angle->unit == "\u00b0") ? angle : std::nullopt;
}

double parse_degrees(std::string_view text) {
  const Quantity angle = parse_quantity(text);
  if (!read_degrees(text)) reject("'{}' is not a number of degrees", text);
  return angle.number;
}

AngleSpan parse_angle_span(std::string_view text) {
  const auto [first, last] = parse_ends(text, "0:180");
  const AngleSpan span{parse_degrees(first), parse_degrees(last)};
  if (span.first == span.last) reject("{} spans no angle", text);
  return span;
}

std::string print_angle_span(const AngleSpan& span) { return fmt::format("{}:{}", span.first, span.last); }

std::filesystem::path parse_path(std::string_view text) {
  if (text.empty()) reject("the name is empty");
  if (text.find('\0') != std::string_view::npos) reject("the name holds a null character");
  // No shell expands `~` in a config file or after `=`.
  const char* home = text.starts_with("~/") ? std::getenv("HOME") : nullptr;
  return home == nullptr ? std::string(text) : home + std::string(text.substr(1));
}

Angles parse_angles(std::string_view text) {
  if (text.empty()) reject("no angles are given");
  if (!read_degrees(text.substr(0, text.find_first_of(":,")))) return parse_path(text);
  if (text.find(':') != std::string_view::npos) return parse_angle_span(text);
  std::vector<double> degrees;
  for (const std::string_view angle : split(text, ',')) degrees.push_back(parse_degrees(angle));
  return degrees;
}

std::string print_angles(const Angles& angles) {
  if (const auto* span = std::get_if<AngleSpan>(&angles)) return print_angle_span(*span);
  if (const auto* file = std::get_if<std::filesystem::path>(&angles)) return file->string();
  return fmt::format("{}", fmt::join(std::get<std::vector<double>>(angles), ","));
}

}  // namespace

Form<Index> integer(Index least, Index most) {
  return {"N", [=](std::string_view text) { return parse_within(text, least, most); }, print_number<Index>,
          Option::Kind::number};
}

Form<double> number(double least, double most) {
  return {"X", [=](std::string_view text) { return parse_within(text, least, most); }, print_number<double>,
          Option::Kind::number};
}

Form<double> column() { return {"COLUMN", parse_number, print_number<double>, Option::Kind::number}; }

Form<Index> bytes() {
  // In the largest unit that keeps it exact, since stored options are read again.
  const auto print = [](Index bytes) {
    std::string_view units = "BkMGT";
    for (; units.size() > 1 && bytes > 0 && bytes % 1000 == 0; bytes /= 1000) units.remove_prefix(1);
    return fmt::format("{}{}", bytes, units.front());
  };
  return {"SIZE", parse_bytes, print};
}

Form<double> millimetres() { return {"LENGTH", parse_millimetres, print_millimetres}; }

Form<double> length() { return {"MM", parse_length, print_millimetres}; }

Form<double> position() { return {"MM", parse_position, print_millimetres}; }

Form<double> degrees(double least, double most) {
  const auto parse = [=](std::string_view text) {
    return parse_within(print_number(parse_degrees(text)), least, most);
  };
  return {"DEGREES", parse, print_number<double>, Option::Kind::number};
}

Form<std::string> text(std::string hint) {
  return {std::move(hint), [](std::string_view text) { return std::string(text); },
          [](const std::string& text) { return text; }};
}

Form<Range> index_range() {
  const auto print = [](const Range& range) {
    return fmt::format("{}:{}", range.begin, range.end == to_the_end ? "" : print_number(range.end));
  };
  return {"A:B", parse_index_range, print};
}

Form<ValueRange> value_range() {
  return {"LO:HI", parse_value_range,
          [](const ValueRange& range) { return fmt::format("{}:{}", range.low, range.high); }};
}

Form<AngleSpan> angle_span() { return {"A:B", parse_angle_span, print_angle_span}; }

Form<Angles> angles() { return {"FILE|A:B", parse_angles, print_angles}; }

Form<std::filesystem::path> path(std::string hint) {
  return {std::move(hint), parse_path, [](const std::filesystem::path& name) { return name.string(); }};
}

Form<std::string> device_list() {
  const auto parse = [](std::string_view text) {
    if (trimmed(text).empty()) reject("no device is named; give auto, cpu, cuda or a list such as cuda:0,cuda:1");
    return folded(fmt::format("{}", fmt::join(split(text, ','), ",")));
  };
  return {"LIST", parse, [](const std::string& list) { return list; }};
}

}  // namespace raymill::form
