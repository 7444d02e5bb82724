#include "io/read/scanners/scanner.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/frame_series.hpp"
#include "io/read/angles.hpp"
#include "io/read/formats.hpp"
#include "io/read/spelling.hpp"
#include "io/read/views.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;
using ReadSettings = ScannerScan (*)(const Settings&);

ReadSettings reader_of(const fs::path& path) {
  std::string text = lower_case(File::open(path).head(1 << 16));
  std::erase(text, ' ');
  if (contains(text, "[xtek")) return read_nikon;
  if (contains(text, "[acquisition]") && contains(text, "objecttosource")) return read_skyscan;
  if (contains(text, "[geometry]") && contains(text, "fdd")) return read_waygate;
  return nullptr;
}

/// The TIFF files in `folder` that are called `prefix` and a number.
Series frames_in(const fs::path& folder, const std::string& prefix) {
  Series series;
  std::error_code unreachable;
  if (!fs::is_directory(folder, unreachable)) return series;
  const std::string start = lower_case(composed(prefix));
  for (const fs::path& file : list(folder).files) {
    const std::string stem = lower_case(composed(file.stem()));
    if (extension_of(file) != ".tif" || !stem.starts_with(start)) continue;
    const std::string number = stem.substr(start.size() + (stem[start.size()] == '_' && !start.ends_with('_') ? 1 : 0));
    if (number.empty() || number.size() > 18 || number.find_first_not_of("0123456789") != std::string::npos) continue;
    series.files.push_back({file, {std::stoll(number)}});
  }
  std::ranges::sort(series.files, {}, &NumberedFile::numbers);
  return series;
}

/// Stands in for projections that are not there, so that the geometry can still be shown.
void set_absent(ScannerScan& stated, const fs::path& path) {
  const std::string message =
      fmt::format("the projections of {} are missing: {} has no TIFF files called {} and a number{}", path.string(),
                  stated.folders.front().string(), stated.prefix, encoding_advice(stated.prefix));
  checked_bytes(stated.shape, DataType::uint16, path.string());
  stated.scan.missing.push_back(message);
  stated.scan.projections = {
      .source = frame_series({{path,
                               {stated.shape, DataType::uint16},
                               {1, 1, 1},
                               [message](const Box& /*box*/, const Array& /*into*/) { reject("{}", message); }}}),
      .origin = path.string(),
      .layout = "missing"};
}

void open_projections(ScannerScan& stated, const Series& series, const fs::path& path, const ScanOptions& options) {
  Paths files = with_gaps_named(series);
  if (stated.may_lack_last && std::ssize(files) + 1 == stated.shape[0]) {
    stated.scan.warnings.push_back(fmt::format("{} counts {} files, but they end one sooner, at {}", path.string(),
                                               stated.shape[0]--, files.back().filename().string()));
  }
  const Index views = stated.shape[0];
  if (series.files.front().numbers[0] > stated.first_number) {
    reject("frame {} is missing: the projections start at {}", stated.first_number, files.front().string());
  }
  if (std::ssize(files) != views && std::ssize(files) != views + 1) {
    reject("{} states {} projections, but there are {}, from {} to {}", path.string(), views, files.size(),
           files.front().string(), files.back().filename().string());
  }
  if (std::ssize(files) > views) {
    stated.scan.facts.push_back(
        {"not used", files.back().filename().string() + ", which ends the turn", path.string()});
    stated.scan.files.push_back(files.back());
    files.pop_back();
  }
  FoundScan found = read_views(files, options);
  stated.scan.projections = std::move(found.projections);
  std::ranges::move(found.warnings, std::back_inserter(stated.scan.warnings));
  if (const Shape shape = stated.scan.projections.source->shape(); shape != stated.shape) {
    reject("{} states projections of {}, but {} hold {}", path.string(), shape_text(stated.shape),
           stated.scan.projections.origin, shape_text(shape));
  }
}

}  // namespace

void reject_trajectory(const Settings& settings, std::string_view key, std::string_view kind) {
  reject("{} is a {} scan ({}{}{:.40}); raymill reconstructs circular scans", settings.name(), kind, key,
         settings.has(key) ? " = " : "", settings.text(key));
}

bool is_scanner_file(const fs::path& path) { return reader_of(path) != nullptr; }

std::optional<fs::path> scanner_file_among(const Paths& files) {
  Paths found;
  std::ranges::copy_if(files, std::back_inserter(found), [](const fs::path& file) {
    const std::string extension = extension_of(file);
    return (extension.starts_with(".xtek") || extension == ".pca" || extension == ".log") && is_scanner_file(file);
  });
  std::ranges::sort(found);
  if (found.size() > 1) {
    reject("both {} and {} describe a scan; name one of them", found[0].string(), found[1].filename().string());
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

FoundScan read_scanner(const fs::path& path, const ScanOptions& options) {
  ScannerScan stated = reader_of(path)(Settings::read(path));
  FoundScan& scan = stated.scan;
  if (stated.shape[0] > limits::files)
    reject("{} states {} projections; the limit is {}", path.string(), stated.shape[0], limits::files);
  if (!(scan.pixel_size->value > 0 && stated.row_pitch > 0 && std::isfinite(scan.pixel_size->value))) {
    reject("the pitch by {} is {:g} mm", scan.pixel_size->origin, std::min(scan.pixel_size->value, stated.row_pitch));
  }
  scan.format.origin = path.string();
  scan.files.push_back(path);
  Series series;
  for (const fs::path& folder : stated.folders) {
    if (series.files.empty()) series = frames_in(as_on_disk(folder), stated.prefix);
  }
  if (series.files.empty()) {
    set_absent(stated, path);
  } else {
    open_projections(stated, series, path, options);
  }
  scan.row_pitch = stated.row_pitch;
  scan.values = {Values::counts, "as the scanner stores them"};
  scan.ignores_fields = !may_be_counts(options);
  if (!wants(options, Field::flats)) scan.flats = {};
  if (wants_angles(options)) {
    const Index views = stated.shape[0];
    const AngleSpan span{stated.first_angle, stated.first_angle + stated.step.value * static_cast<double>(views)};
    scan.angles = to_degrees({spread(span, false, views), AngleUnit::degrees}, stated.step.origin, views);
    scan.facts.push_back({"angle step", fmt::format("{:.7g} degrees", stated.step.value), stated.step.origin});
  }
  return std::move(scan);
}

}  // namespace raymill
