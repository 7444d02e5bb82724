#include "io/read/regions.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "core/fail.hpp"
#include "io/csv.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

using Cells = std::vector<std::string>;

enum Column : std::uint8_t { x, y, width, height, label, image };

/// For each column, its name and then what else people call it. The first that a table has counts.
constexpr std::array<const char*, 6> column_names{
    "x left",   "y top",       "width w",
    "height h", "label class", "image imagepath imagename imagefile filename filepath file path"};

constexpr Index most_title_rows = 100;
constexpr std::size_t shortest_row = 8;

/// Such as `width` for `Width (px)`.
std::string key_of(const std::string& title) {
  std::string key;
  for (const std::string& word : title_words(lower_case(plain(title)))) key += word;
  return key;
}

/// Where a row of titles puts each column.
struct Heading {
  Cells cells;
  std::array<std::optional<std::size_t>, column_names.size()> places;
  std::string repeated;

  Heading(Cells row, char delimiter) : cells(std::move(row)) {
    const bool is_comment = delimiter == ' ' && cells[0] == "#";  // As NumPy writes it.
    if (is_comment) cells.erase(cells.begin());
    Cells keys(cells.size());
    std::ranges::transform(cells, keys.begin(), key_of);
    for (std::size_t column = 0; column < places.size(); ++column) {
      for (const std::string& name : split(column_names.at(column), " ")) {
        const Index count = std::ranges::count(keys, name);
        if (count == 0) continue;
        if (count > 1) repeated = name;
        places.at(column) = std::ranges::find(keys, name) - keys.begin();
        break;
      }
    }
    // In `x y width and height`, the places of the words are not those of the columns.
    const auto last = Index(std::ranges::max(places).value_or(0));
    if (is_comment && sounds_like_prose({keys.begin(), keys.begin() + last})) places = {};
    // ImageJ's X and Y are the centroid, and its BX and BY the corner.
    for (const auto& [column, name] : {std::pair(x, "bx"), {y, "by"}}) {
      if (std::ranges::count(keys, "bx") != 1 || std::ranges::count(keys, "by") != 1) break;
      places.at(column) = std::ranges::find(keys, name) - keys.begin();
    }
  }

  [[nodiscard]] Index box_columns() const { return std::count_if(&places[x], &places[label], std::identity()); }
};

std::string name_of(Column column) { return split(column_names.at(column), " ")[0]; }

/// Whether a spreadsheet may have meant thousands, as in `2,000`.
bool may_be_thousands(std::string_view word, char delimiter) {
  const bool has_group = word.ends_with(",000") || (word.ends_with(".000") && delimiter == ';');
  return has_group && word.size() <= 7 && !word.starts_with('0');
}

class TableReader {
 public:
  TableReader(std::string_view text, std::string name)
      : name_(std::move(name)),
        lines_(std::min<std::size_t>(std::ranges::count(text, '\n'), text.size() / shortest_row)),
        rows_(text, ','),
        heading_({""}, ',') {
    for (const char delimiter : {',', ';', '\t', '|', ' '}) {
      for (CsvReader rows(text, delimiter); rows.next() && rows.line() <= most_title_rows;) {
        Heading heading(rows.cells(), delimiter);
        if (!is_better(heading, rows)) continue;
        heading_ = std::move(heading);
        rows_ = rows;
      }
    }
  }

  RegionTable read(bool with_labels) {
    require_columns(with_labels);
    RegionTable table;
    table.rows.reserve(lines_);
    std::unordered_map<std::string, Index> places;
    while (rows_.next()) {
      if (!holds_region()) continue;
      RegionRow row{
          {whole(x), whole(y), whole(width), whole(height)}, with_labels ? double(whole(label)) : 0, rows_.line()};
      if (heading_.places[image]) {
        const auto [entry, is_new] = places.try_emplace(cell(image), table.images.size());
        if (is_new) table.images.push_back(entry->first);
        row.region.image = entry->second;
      }
      table.rows.push_back(row);
    }
    if (table.rows.empty()) reject("{} has no region below its line of column names", name_);
    return table;
  }

 private:
  /// Prose above the table may name the columns too, but no numbers follow it.
  [[nodiscard]] bool is_better(const Heading& heading, CsvReader rows) {
    if (heading.box_columns() < 4) return heading.box_columns() > heading_.box_columns();
    if (numbers_follow_) return false;
    while (rows.next() && is_blank(rows.cells())) continue;
    numbers_follow_ = starts_with_number(rows.cells(), *heading.places[x]);
    return numbers_follow_ || heading_.box_columns() < 4;
  }

  static bool is_blank(const Cells& cells) {
    return std::ranges::all_of(cells, [](const std::string& text) { return is_one_of(key_of(text), {"", "-"}); });
  }

  static bool starts_with_number(const Cells& cells, std::size_t place) {
    return place < cells.size() && leading_number(cells[place], '.').has_value();
  }

  void require_columns(bool with_labels) const {
    for (const Column column : {x, y, width, height, label}) {
      if (heading_.places.at(column) || (column == label && !with_labels)) continue;
      reject("{} has no column named {}; its first line should be like: image,x,y,width,height{}", name_,
             name_of(column), with_labels ? ",label" : "");
    }
    if (!heading_.repeated.empty()) reject("{} has two columns named {}", name_, heading_.repeated);
  }

  /// Not so a blank row, a row of units, a comment, or the titles again, where tables were joined.
  [[nodiscard]] bool holds_region() const {
    const Cells& cells = rows_.cells();
    const bool has_number = starts_with_number(cells, *heading_.places[x]);
    const bool is_comment = cells[0].starts_with('#') && !is_spreadsheet_error(cells[0]);
    if (!has_number && (is_blank(cells) || is_comment || Heading(cells, rows_.delimiter()).places == heading_.places))
      return false;
    if (is_comment && heading_.places[image] != 0) return false;  // A row that was commented out.
    for (std::size_t at = heading_.cells.size(); at < cells.size(); ++at) {
      if (cells[at].empty() || cells[at].starts_with('#')) break;
      reject("{}, line {}: there are {} cells for {} columns; put quotes round a name that holds '{}'", name_,
             rows_.line(), cells.size(), heading_.cells.size(), rows_.delimiter());
    }
    return true;
  }

  [[nodiscard]] const std::string& cell(Column column) const {
    const std::size_t place = *heading_.places.at(column);
    if (place >= rows_.cells().size() || rows_.cells()[place].empty())
      reject("{}, line {}: {} is missing", name_, rows_.line(), name_of(column));
    return rows_.cells()[place];
  }

  [[nodiscard]] Index whole(Column column) const {
    const std::string& text = cell(column);
    std::optional<double> number = number_in(text);
    if (!number) number = number_in_cell(plain(text));
    const auto refuse = [&](const char* why) {
      reject("{}, line {}: {} is \"{:.40}\", {}", name_, rows_.line(), name_of(column), text, why);
    };
    if (may_be_thousands(text, rows_.delimiter())) refuse("which may have decimals or thousands; write digits alone");
    if (!number || *number != std::floor(*number)) refuse("not a whole number");
    if (std::abs(*number) > std::numeric_limits<std::int32_t>::max()) refuse("which is too large");
    return static_cast<Index>(*number);
  }

  std::string name_;
  std::size_t lines_;  ///< Room for these spares a copy of the rows as they grow.
  CsvReader rows_;
  Heading heading_;
  bool numbers_follow_ = false;
};

}  // namespace

RegionTable read_regions(const std::filesystem::path& path, bool with_labels) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  const std::string text = contents_of(path, "the regions", limits::table_bytes);
  require_text(text, path.native());
  // Not `plain`, which would change file names.
  const std::size_t start = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return TableReader(std::string_view(text).substr(start), path).read(with_labels);
}

}  // namespace raymill
