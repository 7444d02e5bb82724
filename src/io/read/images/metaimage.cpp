// MetaImage: a text header, with the pixels after it (.mha) or in other files (.mhd).
#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/promises.hpp"
#include "io/read/images/images.hpp"
#include "io/read/images/zlib_frames.hpp"
#include "io/read/settings.hpp"
#include "io/read/spelling.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view data_key = "ElementDataFile";

struct Header {
  Settings entries;
  Index end = 0;  ///< Of the line that names the data.
  Index rank = 3;
};

std::optional<Header> header_within(const File& file, Index bytes) {
  const std::string text = file.head(bytes);
  Header header{Settings(file.path().string())};
  while (header.end < std::ssize(text) && !header.entries.has(data_key)) {
    const std::size_t end = std::min(text.find('\n', header.end), text.size() - 1) + 1;
    if (static_cast<Index>(end) == bytes) return std::nullopt;
    header.entries.add(std::string_view(text).substr(header.end, end - header.end));
    header.end = static_cast<Index>(end);
  }
  return header;
}

Header header_of(const File& file) {
  std::optional<Header> header = header_within(file, 4096);
  if (!header) header = header_within(file, limits::header_bytes);
  if (!header || !header->entries.has(data_key)) {
    reject("{} is not a MetaImage: it has no {} in its first {}", file.path().string(), data_key,
           bytes_text(limits::header_bytes));
  }
  header->rank = header->entries.count("NDims");
  if (header->rank != 2 && header->rank != 3) header->entries.reject_value("NDims", "2 or 3");
  return std::move(*header);
}

bool is_true(const Settings& entries, std::string_view key) {
  const std::string word = entries.word(key);
  if (!is_one_of(word, {"", "true", "t", "1", "false", "f", "0"})) entries.reject_value(key, "True or False");
  return is_one_of(word, {"true", "t", "1"});
}

DataType type_of(const Settings& entries) {
  // In the order of DataType. MetaIO's long has 4 bytes.
  constexpr std::array<std::string_view, 11> names{"met_uchar", "met_char",  "met_ushort",     "met_short",
                                                   "met_uint",  "met_int",   "met_ulong_long", "met_long_long",
                                                   "?",         "met_float", "met_double"};
  std::string word = entries.word("ElementType");
  if (word.ends_with("_array")) word.resize(word.rfind('_'));
  if (word == "met_ulong") return DataType::uint32;
  if (word == "met_long") return DataType::int32;
  const auto* const found = std::ranges::find(names, word);
  if (found == names.end()) entries.reject_value("ElementType", "one of MetaImage's integers or floats");
  return static_cast<DataType>(found - names.begin());
}

std::string_view spacing_key(const Settings& entries) { return entries.first_of({"ElementSpacing", "ElementSize"}); }

Grid grid_of(const Header& header) {
  const Settings& entries = header.entries;
  const Index rank = header.rank;
  const auto vector_at = [&](const double* first) { return Vector3{first[0], first[1], rank == 3 ? first[2] : 0}; };
  Grid grid{.size = {1, 1, 1}, .steps = {Vector3{1, 0, 0}, Vector3{0, 1, 0}, Vector3{0, 0, 1}}};
  std::ranges::copy(entries.counts("DimSize", rank), grid.size.begin());
  if (const std::string_view key = entries.first_of({"Offset", "Position", "Origin"}); entries.has(key)) {
    grid.origin = vector_at(entries.numbers(key, rank).data());
  }
  if (const std::string_view key = entries.first_of({"TransformMatrix", "Rotation", "Orientation"}); entries.has(key)) {
    const std::vector<double> axes = entries.numbers(key, rank * rank);
    for (Index axis = 0; axis < rank; ++axis) grid.steps.at(axis) = vector_at(&axes[axis * rank]);
    if (dot(grid.steps[0], cross(grid.steps[1], grid.steps[2])) == 0) entries.reject_value(key, "independent axes");
  }
  if (const std::string_view key = spacing_key(entries); entries.has(key)) {
    const std::vector<double> spacing = entries.numbers(key, rank);
    if (std::ranges::count(spacing, 0.0) > 0) entries.reject_value(key, "lengths other than 0");
    for (Index axis = 0; axis < 3; ++axis) grid.steps.at(axis) = spacing[axis % rank] * grid.steps.at(axis);
  }
  return grid;
}

/// Files with an equal share of the frames each. A pattern's names are made one by one, since the first may be absent.
struct DataFiles {
  Index count = 1;
  std::function<std::string(Index)> name;
};

DataFiles named(const std::vector<std::string>& names) {
  return {std::ssize(names), [names](Index at) { return names[at]; }};
}

/// `name%03d.raw FIRST LAST STEP`, where the numbers may be left out from the end.
DataFiles numbered_names(const Settings& entries, Index frames) {
  std::string pattern = entries.text(data_key);
  std::vector<Index> numbers;
  for (std::size_t space = 0; numbers.size() < 3 && (space = pattern.find_last_of(" \t")) != std::string::npos;) {
    const std::optional<double> number = number_in(pattern.substr(space + 1));
    if (!number || std::abs(*number) > 1e9) break;
    numbers.insert(numbers.begin(), static_cast<Index>(*number));
    pattern = std::string(without_blanks(pattern.substr(0, space)));
  }
  const std::size_t sign = pattern.find('%');
  const std::size_t letter = pattern.find_first_not_of("0123456789.", sign + 1);
  if (letter > sign + 4 || letter >= pattern.size() || !contains("diu", pattern.substr(letter, 1))) {
    entries.reject_value(data_key, "a pattern such as p%03d.raw 1 360 1");
  }
  const std::string style = pattern.substr(sign + 1, letter - sign - 1);
  const auto width = static_cast<int>(number_in(style.substr(style.find('.') + 1)).value_or(0));
  const Index first = numbers.empty() ? 1 : numbers[0];
  const Index step = numbers.size() == 3 ? numbers[2] : numbers.size() == 2 ? (numbers[1] - first + 1) / frames : 1;
  if (step < 1 || (numbers.size() > 1 && first + (frames - 1) * step > numbers[1])) {
    entries.reject_value(data_key, fmt::format("the names of {} files", frames));
  }
  const bool has_zeros = style.starts_with('0') || contains(style, ".");
  const auto name = [=](Index frame) {
    const Index number = first + frame * step;
    return pattern.substr(0, sign) +
           (has_zeros ? fmt::format("{:0{}}", number, width) : fmt::format("{:{}}", number, width)) +
           pattern.substr(letter + 1);
  };
  return {frames, name};
}

DataFiles listed_names(const File& file, const Header& header, Index frames) {
  std::vector<std::string> names;
  for (const std::string& line : split(contents_of(file.path(), "a list of files").substr(header.end), "\r\n")) {
    if (!without_blanks(line).empty()) names.emplace_back(without_blanks(line));
  }
  if (std::ssize(names) != (contains(header.entries.word(data_key), "3") ? 1 : frames)) {
    reject("{} lists {} files for {} images", file.path().string(), names.size(), frames);
  }
  return named(names);
}

DataFiles data_files(const File& file, const Header& header, Index frames) {
  const std::string name = header.entries.text(data_key);
  if (without_blanks(name).empty()) header.entries.reject_value(data_key, "LOCAL or the name of a file");
  if (split(lower_case(name), " \t").front() == "list" && !contains(name, ".")) {
    return listed_names(file, header, frames);
  }
  std::error_code unreachable;
  const bool is_pattern = contains(name, "%") && !fs::exists(file.path().parent_path() / name, unreachable);
  return is_pattern ? numbered_names(header.entries, frames) : named({name});
}

FrameRun run_in(const File& data, const Settings& entries, const RawLayout& layout, bool is_only_file) {
  FrameRun run{data.path(), layout};
  const Index skipped = entries.has("HeaderSize") ? entries.count("HeaderSize", -1) : 0;
  const bool is_compressed = is_true(entries, "CompressedData");
  const bool has_size = is_compressed && is_only_file && entries.has("CompressedDataSize");
  const Index stated = has_size ? entries.count("CompressedDataSize", 0) : 0;
  const Index bytes = is_compressed ? stated : checked_bytes(layout.shape, layout.type, entries.name());
  if (skipped > 0) run.layout.offset = skipped;
  if (skipped < 0 && bytes > 0) run.layout.offset = std::max(layout.offset, data.size() - bytes);
  if (run.layout.offset + bytes > data.size()) reject_cut_off(data.path(), data.size(), run.layout.offset + bytes);
  if (is_compressed) decode_as_zlib(run, data.size() - run.layout.offset);
  return run;
}

}  // namespace

ImageFile read_metaimage(const File& file, const ScanOptions& /*options*/) {
  const Header header = header_of(file);
  const Settings& entries = header.entries;
  if (entries.has("BinaryData") && !is_true(entries, "BinaryData")) {
    reject("{} holds its values as text; save it with BinaryData = True", entries.name());
  }
  ImageFile image{.layout = is_true(entries, "CompressedData") ? "zlib" : "uncompressed",
                  .rank = header.rank,
                  .channels = entries.has("ElementNumberOfChannels") ? entries.count("ElementNumberOfChannels") : 1,
                  .grid = grid_of(header),
                  .has_spacing = entries.has(spacing_key(entries))};
  const auto [columns, rows, frames] = image.grid->size;
  const DataType type = type_of(entries);
  checked_bytes({rows, columns, image.channels}, type, entries.name());
  require_stack_within_limits({frames, rows, columns}, entries.name());
  RawLayout layout{{frames, rows, columns * image.channels},
                   type,
                   header.end,
                   is_true(entries, entries.first_of({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"}))};
  if (entries.word(data_key) == "local") {
    image.runs.push_back(run_in(file, entries, layout, true));
    return image;
  }
  const DataFiles files = data_files(file, header, frames);
  layout.shape[0] /= files.count;
  layout.offset = 0;
  for (Index at = 0; at < files.count; ++at) {
    image.runs.push_back(
        run_in(File::open(as_on_disk(file.path().parent_path() / files.name(at))), entries, layout, files.count == 1));
  }
  return image;
}

Grid read_grid(const fs::path& path) { return grid_of(header_of(File::open(path))); }

}  // namespace raymill
