#include "io/frames/frames.hpp"

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/frame_series.hpp"
#include "io/hdf5/reader.hpp"
#include "io/npy.hpp"
#include "io/read/formats.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// The one series of frames in a folder or pattern.
Paths files_among(const fs::path& place, bool is_raw) {
  Paths files = list(place).files;
  const auto is_mib = [](const fs::path& file) { return extension_of(file) == ".mib"; };
  if (!is_raw && std::ranges::any_of(files, is_mib)) {
    std::erase_if(files, std::not_fn(is_mib));
    return files;
  }
  if (!is_raw && !is_pattern(place)) std::erase_if(files, std::not_fn(is_image));
  const std::vector<Series> series = series_among(files);
  if (series.empty()) reject("{} holds no images; raw frames need --raw, as in --raw 256x256:uint16", place.string());
  if (series.size() > 1 && (series[1].files.size() > 1 || series[0].files.size() == 1)) {
    reject("{} holds several series, such as {} and {}; name one, as in 'frame_*.tif'", place.string(),
           series[0].files[0].path.filename().string(), series[1].files[0].path.filename().string());
  }
  return in_frame_order(series[0]);
}

std::optional<FrameStack> open_npy_scan(const fs::path& path) {
  File file = File::open(path);
  if (!file.head(std::ssize(npy_magic)).starts_with(npy_magic)) return std::nullopt;
  const NpyLayout layout = npy_layout(file, 4);
  if (layout.rank < 4) return std::nullopt;
  const Index frames = layout.values.shape[0];
  return FrameStack{.source = raw_source(std::move(file), layout.values),
                    .format = "NumPy .npy",
                    .files = {path},
                    .scan = ScanSize{layout.line, frames / layout.line},
                    .scan_origin = "the array's first two axes"};
}

FrameStack open_described(const Paths& files, const FrameInput& input) {
  const fs::path& first = files.front();
  if (extension_of(first) == ".hdr") return open_merlin({fs::path(first).replace_extension(".mib")}, input);
  if (is_merlin(first)) return open_merlin(files, input);
  if (files.size() == 1) {
    if (const auto settings = empad_settings_of(first)) return open_empad(*settings, input);
    if (hdf5::is_hdf5(first)) return open_hdf5_frames(first, input.data_set);
    if (auto scan = open_npy_scan(first)) return *std::move(scan);
  }
  if (is_one_of(extension_of(first), {".raw", ".bin", ".dat"})) {
    reject("{} does not say what it holds; give --raw, as in --raw 256x256:uint16", first.string());
  }
  return {};
}

void require_fit(FrameStack& stack, const FrameInput& input, Index frames) {
  const auto [columns, rows] = *stack.scan;
  const Index needed = stack.skip + rows * (columns + stack.flyback);
  if (frames <= needed && frames >= needed - stack.flyback) return;
  const std::string facts = fmt::format(
      "{} has {} frames, but a scan of {} x {} with {} skipped and {} dropped after each line takes {}",
      input.path.empty() ? "the array" : input.path.string(), frames, columns, rows, stack.skip, stack.flyback, needed);
  const bool stopped_early = frames < needed && (!input.scan || needed - frames < columns + stack.flyback);
  if (!stack.may_be_ragged || !(stopped_early || (frames > needed && frames - needed < columns))) {
    reject("{}; check --scan-shape, --skip and --flyback", facts);
  }
  stack.warnings.push_back(facts + (stopped_early ? "; the maps end in NaN" : "; the rest are left out"));
}

class NumberGrid final : public Source {
 public:
  NumberGrid(std::vector<double> values, Index columns) : values_(std::move(values)), columns_(columns) {}

  [[nodiscard]] Shape shape() const override { return {1, std::ssize(values_) / columns_, columns_}; }
  [[nodiscard]] DataType type() const override { return DataType::float64; }
  void read(const Box& box, const Array& into) const override {
    copy_array(crop(ConstArray{values_.data(), type(), shape()}, box), into);
  }

 private:
  std::vector<double> values_;
  Index columns_;
};

}  // namespace

FrameStack open_frames(const FrameInput& input) {
  const RawOptions& raw = input.raw;
  if (!raw.frame && (raw.byte_order || raw.header || raw.frame_header || raw.frame_footer)) {
    reject("the options for raw files need --raw, as in --raw 256x256:uint16");
  }
  const Paths files = names_many(input.path) ? files_among(input.path, raw.frame.has_value()) : Paths{input.path};
  if (raw.frame && is_image(files.front())) {
    reject("{} states its own shape and type, so --raw does not apply", files.front().string());
  }
  FrameStack stack = raw.frame ? FrameStack{} : open_described(files, input);
  if (!input.data_set.empty() && !hdf5::is_hdf5(files.front())) {
    reject("{} is not an HDF5 file, so --h5-data does not apply", input.path.string());
  }
  if (stack.source) return stack;

  ScanOptions options;
  options.raw = raw;
  options.channel = input.channel;
  options.data_sets.projections = input.data_set;
  // To a scan, an image is a sinogram; to flats, it is a frame, as it is here.
  const StoredArray array = hdf5::is_hdf5(files.front()) ? read_frames(files, options).projections
                                                         : open_field_files(files, Field::flats, options);
  return {.source = array.source, .format = array.layout, .files = array.files};
}

void select_scan(FrameStack& stack, const FrameInput& input) {
  const Index frames = stack.source->shape()[0];
  if (input.skip > 0) stack.skip = input.skip;
  if (input.flyback) stack.flyback = *input.flyback;
  if (input.scan) {
    stack.scan = input.scan;
    stack.scan_origin = "--scan-shape";
  }
  if (stack.skip >= frames) reject("--skip is {}, and there are only {} frames", stack.skip, frames);
  if (!stack.scan && stack.flyback > 0) reject("--flyback needs the length of a line; give --scan-shape");
  if (stack.scan) require_fit(stack, input, frames);

  const ScanSize scan = stack.scan.value_or(ScanSize{frames, 1});
  std::vector<Index> numbers;
  for (Index point = 0; point < scan.rows * scan.columns; ++point) {
    const Index number = stack.skip + point + point / scan.columns * stack.flyback;
    if (number >= frames) break;
    numbers.push_back(number);
  }
  stack.source = select_frames(stack.source, numbers);
}

std::shared_ptr<const Source> read_number_grid(const fs::path& path) {
  const std::string contents = contents_of(path, "a kernel");
  require_text(contents, path.string());
  const std::string text = plain(contents);
  const char mark = contains(text, ";") && !contains(text, ".") ? ',' : '.';
  std::vector<double> values;
  Index columns = 0;
  for (const Line& line : lines_of(text)) {
    const std::vector<std::string> words = fields_of(line.text, mark);
    if (words.empty()) continue;
    if (contains(line.text, ",,") || contains(line.text, ";;")) {
      reject("{}, line {}: a cell is empty; write 0 there", path.string(), line.number);
    }
    if (columns > 0 && std::ssize(words) != columns) {
      reject("{}, line {}: {} numbers, where the first row has {}", path.string(), line.number, words.size(), columns);
    }
    // Spaces and commas together may be decimal commas, which would double the row.
    if (mark == '.' && !contains(text, ".") && contains(line.text, ",") &&
        std::ssize(split(line.text, ",")) != std::ssize(words)) {
      reject("{}, line {}: the commas may be decimal marks; write decimals with a point", path.string(), line.number);
    }
    columns = std::ssize(words);
    for (const std::string& word : words) {
      const std::optional<double> number = number_in(word, mark);
      if (!number) reject("{}, line {}: '{}' is not a number", path.string(), line.number, word);
      values.push_back(*number);
    }
  }
  if (values.empty()) reject("{} holds no numbers", path.string());
  return std::make_shared<NumberGrid>(std::move(values), columns);
}

}  // namespace raymill
