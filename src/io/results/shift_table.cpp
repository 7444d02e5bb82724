#include <cmath>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/view.hpp"
#include "io/csv.hpp"
#include "io/read/text.hpp"
#include "io/results/results.hpp"

namespace raymill {
namespace {

class Layers final : public Source {
 public:
  explicit Layers(const Shape& shape) : shape_(shape), values_(count_of(shape), NAN) {}

  float& at(Index layer, Index row, Index column) { return values_[(layer * shape_[1] + row) * shape_[2] + column]; }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return DataType::float32; }
  void read(const Box& box, const Array& into) const override {
    copy_array(crop(ConstArray{.data = values_.data(), .shape = shape_}, box), into);
  }

 private:
  Shape shape_;
  std::vector<float> values_;
};

struct Entry {
  double row, column, dy, dx, confidence;
};

std::vector<Entry> entries_of(const std::filesystem::path& path) {
  const std::string text = plain(contents_of(path, "shifts", limits::table_bytes));
  CsvReader table(text, ',');
  table.next();
  const std::vector<std::string> heading = table.cells();
  const auto has = [&](const char* name) { return std::ranges::count(heading, name) > 0; };
  if (!has("dy") || !has("dx")) reject("{} is not a table of shifts: it has no columns dy and dx", path.string());
  const auto cell = [&](const char* name, double absent) -> double {
    const auto column = std::size_t(std::ranges::find(heading, name) - heading.begin());
    if (column == heading.size()) return absent;
    return column < table.cells().size() ? number_in(table.cells()[column]).value_or(NAN) : NAN;
  };
  std::vector<Entry> entries;
  while (table.next()) {
    const Entry& entry = entries.emplace_back(Entry{cell("scan_y", 0), cell("scan_x", double(entries.size())),
                                                    cell("dy", NAN), cell("dx", NAN), cell("confidence", NAN)});
    if (!(entry.row >= 0 && entry.column >= 0))
      reject("{}, line {}, has no place in the scan", path.string(), table.line());
  }
  if (entries.empty()) reject("{} has no shifts", path.string());
  return entries;
}

}  // namespace

StoredResult read_shift_table(const std::filesystem::path& path) {
  const std::vector<Entry> entries = entries_of(path);
  const double rows = std::floor(std::ranges::max(entries, {}, &Entry::row).row) + 1;
  const double columns = std::floor(std::ranges::max(entries, {}, &Entry::column).column) + 1;
  if (rows * columns > 4 * double(entries.size()) + 1e6) {
    reject("{} has {} shifts, which are too few for its scan of {} x {}", path.string(), entries.size(), columns, rows);
  }
  const auto layers = std::make_shared<Layers>(Shape{4, Index(rows), Index(columns)});
  for (const auto& [row, column, dy, dx, confidence] : entries) {
    const std::array values{dy, dx, confidence, std::hypot(dy, dx)};
    for (Index layer = 0; layer < 4; ++layer) layers->at(layer, Index(row), Index(column)) = float(values[layer]);
  }
  return {.source = layers, .layers = {"dy", "dx", "confidence", "magnitude"}, .layout = "a table of shifts"};
}

}  // namespace raymill
