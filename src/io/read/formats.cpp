#include "io/read/formats.hpp"

#include <map>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/hdf5/reader.hpp"
#include "io/npy.hpp"
#include "io/read/folder.hpp"
#include "io/read/hdf5_scan.hpp"
#include "io/read/images/images.hpp"
#include "io/read/orient.hpp"
#include "io/read/scanners/scanner.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

struct Format {
  const char* name = "";
  ReadHeaders read_headers = nullptr;  ///< Null for HDF5.
};

constexpr Format raw_format{"raw", read_raw_frames};

std::optional<Format> format_by_contents(const fs::path& path) {
  using namespace std::string_view_literals;
  const std::string start = File::open(path).head(4096);
  if (start.empty()) reject("{} is empty", path.string());
  if (start.starts_with(npy_magic)) return Format{"NumPy .npy", read_npy_frames};
  if (is_one_of(start.substr(0, 4), {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return Format{"TIFF", read_tiff};
  if (hdf5::is_hdf5(path)) return Format{"HDF5"};
  const std::string text = lower_case(start.substr(0, start.find('\0')));
  if (without_blanks(text).starts_with('{') && contains(text, "=") && contains(text, ";"))
    return Format{"EDF", read_edf};
  if (contains(text, "ndims") && contains(text, "=")) return Format{"MetaImage", read_metaimage};
  return std::nullopt;
}

[[noreturn]] void reject_unknown(const fs::path& path) {
  reject(
      "{} is in an unknown format; raymill reads HDF5, TIFF, EDF, MetaImage, .npy, raw frames with --raw, and the "
      "UTF-8 settings of Nikon, SkyScan and Waygate scanners",
      path.string());
}

/// One array of the frames of several.
StoredArray joined(const std::vector<StoredArray>& parts) {
  if (parts.size() == 1) return parts.front();
  StoredArray all{
      .origin = fmt::format("{} to {}", parts.front().origin, parts.back().files.back().filename().string()),
      .layout = fmt::format("in {} parts", parts.size()),
      .order = Order::projections};
  std::vector<FrameRun> runs;
  for (const StoredArray& part : parts) {
    runs.push_back(run_of(part.source, part.files.front()));
    all.files.insert(all.files.end(), part.files.begin(), part.files.end());
  }
  all.source = frame_series(std::move(runs));
  return all;
}

/// Holds no descriptor between reads. `open` is kept, so it must own what it uses.
template <class Open>
std::shared_ptr<const Source> reopened_for_each_read(const Source& source, const fs::path& file, const Open& open) {
  const auto read = [file, open, shape = source.shape(), type = source.type()](const Box& box, const Array& into) {
    const std::shared_ptr<const Source> again = (*open)(file).source;
    if (again->shape() != shape || again->type() != type) fail("{} changed while it was being read", file.string());
    again->read(box, into);
  };
  return frame_series({FrameRun{file, {source.shape(), source.type()}, source.unit(), read}});
}

template <class Open>
StoredArray open_each(const Paths& files, Open open) {
  constexpr std::size_t most_files = 50'000;
  constexpr std::size_t most_open = 200;  // Each holds two descriptors.
  if (files.size() > most_files) {
    reject("{} is one of {} HDF5 files, and the limit is {}", files.front().string(), files.size(), most_files);
  }
  const auto shared_open = std::make_shared<const Open>(std::move(open));
  std::vector<StoredArray> parts;
  for (const fs::path& file : files) {
    StoredArray& part = parts.emplace_back((*shared_open)(file));
    if (parts.size() > most_open) part.source = reopened_for_each_read(*part.source, file, shared_open);
  }
  return joined(parts);
}

StoredArray only_frames(StoredArray array, std::span<const Index> numbers) {
  if (numbers.empty()) return array;
  const Index count = array.source->shape()[0];
  if (numbers.front() < 0 || std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end()) {
    reject("the frames to use of {} must ascend from 0 or more", array.origin);
  }
  if (numbers.back() >= count)
    reject("{} has frames 0 to {}, and frame {} is asked for", array.origin, count - 1, numbers.back());
  array.source = select_frames(array.source, numbers);
  return array;
}

FoundScan read_frames(const Paths& files, const ScanOptions& options, bool is_list) {
  const std::optional<Format> format = options.raw.frame ? raw_format : format_by_contents(files.front());
  if (!format) reject_unknown(files.front());
  StoredArray frames =
      format->read_headers != nullptr
          ? open_images(files, format->read_headers, options)
          : open_each(files, [options](const fs::path& file) { return read_hdf5_frames(file, options); });
  if (is_list) {
    frames = only_frames(std::move(frames), options.lists.views);
    frames.rank = 3;
  }
  FoundScan scan{.format = {format->name, frames.origin}, .projections = as_projections(frames, options.order)};
  if (frames.has_spacing) scan.pixel_size = {length(frames.grid->steps[0]), files.front().string() + ": its spacing"};
  scan.follows_rtk = format->read_headers == read_metaimage;
  if (is_integer(frames.source->type()) && (format->read_headers == read_tiff || format->read_headers == read_edf)) {
    scan.values = {Values::counts, "as integers are taken to be"};
  }
  return scan;
}

void require_raw_frame(const RawOptions& raw) {
  if (!raw.frame && (raw.byte_order || raw.header || raw.frame_header || raw.frame_footer)) {
    reject("the options for raw files need --raw, as in --raw 256x128:uint16");
  }
}

void refuse_data_set_names(const ScanOptions& options) {
  const DataSetNames& names = options.data_sets;
  if (!(names.entry + names.projections + names.angles + names.keys).empty() ||
      (!names.flats.empty() && options.flats.empty()) || (!names.darks.empty() && options.darks.empty())) {
    reject("{} is not an HDF5 file, so --entry and the --h5 options do not apply", options.input.string());
  }
}

}  // namespace

FoundScan read_frames(const Paths& files, const ScanOptions& options) { return read_frames(files, options, false); }

FoundScan read_scan(const ScanOptions& options) {
  require_raw_frame(options.raw);
  if (!options.lists.frames.empty()) return read_frames(options.lists.frames, options, true);
  const fs::path& input = options.input;
  if (input.empty()) reject("no input was named");
  if (names_many(input)) {
    const Listing listing = list(input);
    if (!is_pattern(input)) refuse_data_set_names(options);
    const std::optional<fs::path> settings = options.raw.frame ? std::nullopt : scanner_file_among(listing.files);
    return settings ? read_scanner(*settings, options) : read_folder(input, listing, options);
  }
  const std::optional<Format> format = options.raw.frame ? raw_format : format_by_contents(input);
  if (format && format->read_headers == nullptr) return read_hdf5_scan(options);
  refuse_data_set_names(options);
  return !format && is_scanner_file(input) ? read_scanner(input, options) : read_frames({input}, options);
}

StoredArray read_field(const fs::path& path, Field field, const ScanOptions& options) {
  return open_field_files(names_many(path) ? field_files(path, field, options) : Paths{path}, field, options);
}

StoredArray open_field_files(const Paths& files, Field field, const ScanOptions& options) {
  if (files.empty()) reject("a list of {} names no file", word_for(field));
  const bool is_like_input = options.raw.frame && !is_image(files.front()) && !hdf5::is_hdf5(files.front());
  const std::optional<Format> format = is_like_input ? raw_format : format_by_contents(files.front());
  if (!format) reject_unknown(files.front());
  if (format->read_headers == nullptr) {
    return open_each(files, [field, options](const fs::path& file) { return read_hdf5_field(file, field, options); });
  }
  StoredArray frames = open_images(files, format->read_headers, options);
  // Where the shape fits either order, files of one image each are frames.
  const Shape shape = frames.source->shape();
  if (shape[0] > 1 && shape[0] == shape[1] && shape[0] == std::ssize(files)) frames.order = Order::projections;
  return frames;
}

FoundField open_flat_series(const std::vector<FlatFiles>& series, const ScanOptions& options) {
  FoundField flats;
  std::vector<StoredArray> parts;
  Index frames = 0;
  std::map<Paths, StoredArray> opened;  // Many series may lie in one file.
  for (const auto& [files, view, frame] : series) {
    if (!flats.series.empty() && !(view > flats.series.back().view)) reject("the series of flats are out of order");
    StoredArray& all = opened[files];
    if (!all.source) all = open_field_files(files, Field::flats, options);
    const Index count = parts.emplace_back(frame ? only_frames(all, std::array{*frame}) : all).source->shape()[0];
    flats.series.push_back({{frames, frames + count}, view});
    frames += count;
  }
  flats.frames = joined(parts);
  return flats;
}

}  // namespace raymill
