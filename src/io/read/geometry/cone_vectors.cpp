// ASTRA's cone_vec: for each view the source, the detector's centre, and the steps of one column and one row.
#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"
#include "io/read/geometry/geometry.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

constexpr Index per_view = 12;

/// Empty unless the line is only numbers.
std::vector<double> row_of(std::string_view line, char decimal_mark) {
  std::vector<double> row;
  for (const std::string& field : fields_of(line, decimal_mark)) {
    const std::optional<double> number = number_in(field, decimal_mark);
    if (!number) return {};
    row.push_back(*number);
  }
  return row;
}

/// As pandas heads the columns of an array.
bool numbers_the_columns(const std::vector<double>& row) {
  return row == std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
}

/// A heading may name the columns, but not in another order, since they are read by place.
bool is_heading(const Line& line, const std::string& name) {
  const std::vector<std::string> fields = fields_of(lower_case(std::string(line.text)), '.');
  std::string axes;
  for (const std::string& field : fields) axes += field.back();
  const bool names_axes = std::ssize(axes) == per_view && axes.find_first_not_of("xyz") == std::string::npos;
  if (names_axes && (axes != "xyzxyzxyzxyz" || !fields[0].starts_with('s'))) {
    reject("{}, line {}: the columns must be x, y and z of the source, the detector, u and v, in that order", name,
           line.number);
  }
  return std::ranges::count_if(fields, [](const std::string& field) { return number_in(field).has_value(); }) <
         per_view * 2 / 3;
}

[[noreturn]] void reject_row(const Line& line, const std::string& name) {
  const char mark = contains(line.text, ";") ? ',' : '.';
  const std::vector<std::string> fields = fields_of(line.text, mark);
  const auto word = std::ranges::find_if(fields, [&](const std::string& field) { return !number_in(field, mark); });
  reject("{}, line {}: \"{:.40}\" is not the 12 numbers of a cone_vec row: it has {}", name, line.number, line.text,
         word == fields.end() ? fmt::to_string(fields.size()) : fmt::format("\"{:.40}\"", *word));
}

std::vector<double> numbers_in_text(std::string text, const std::string& name) {
  require_text(text, name);
  text = plain(std::move(text));
  std::vector<double> numbers;
  for (const Line& line : lines_of(text)) {
    std::vector<double> row = row_of(line.text, ',');
    if (std::ssize(row) < per_view) row = row_of(line.text, '.');
    if (numbers.empty() && (is_heading(line, name) || numbers_the_columns(row))) continue;
    const double index = row.empty() ? -1 : row[0] - static_cast<double>(std::ssize(numbers) / per_view);
    if (std::ssize(row) == per_view + 1 && (index == 0 || index == 1)) row.erase(row.begin());
    if (std::ssize(row) != per_view) reject_row(line, name);
    numbers.insert(numbers.end(), row.begin(), row.end());
  }
  if (numbers.empty()) reject("{} is neither RTK's XML nor rows of 12 numbers, as ASTRA's cone_vec has", name);
  return numbers;
}

std::vector<double> numbers_in_npy(const std::filesystem::path& path) {
  const StoredArray array = open_npy(File::open(path));
  const Shape shape = array.source->shape();
  if (shape[0] != 1 || shape[2] != per_view) {
    reject("{} is {}, not cone_vec rows of 12 numbers", array.origin, shape_text(shape));
  }
  return numbers_of(*array.source);
}

}  // namespace

ConeGeometry parse_cone_vectors(std::string contents, const std::filesystem::path& path, const Shape& shape) {
  const std::vector<double> numbers =
      contents.starts_with(npy_magic) ? numbers_in_npy(path) : numbers_in_text(std::move(contents), path.string());
  ConeGeometry geometry{.center_stated = true};
  for (Index at = 0; at < std::ssize(numbers); at += per_view) {
    // ASTRA's axis is z, and its source starts on the negative y axis.
    const auto vector = [&](Index first) { return Vector3{numbers[first], numbers[first + 2], -numbers[first + 1]}; };
    ConeView view{vector(at), vector(at + 3), vector(at + 6), vector(at + 9)};
    view.first_pixel = view.pixel(-middle_of(shape[2]), -middle_of(shape[1]));
    if (!std::isnormal(dot(view.source - view.first_pixel, cross(view.column_step, view.row_step)))) {
      reject("{}: view {} is not finite, has a step of 0, or has its source on the detector", path.string(),
             at / per_view);
    }
    geometry.views.push_back(view);
  }
  return geometry;
}

}  // namespace raymill
