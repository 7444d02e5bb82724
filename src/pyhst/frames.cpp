// The keys that name a scan's files and describe its views.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/frame_series.hpp"
#include "io/read/angle_text.hpp"
#include "io/read/listing.hpp"
#include "io/read/shifts.hpp"
#include "io/read/spelling.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"
#include "pyhst/translation.hpp"

namespace raymill::pyhst {
namespace {

namespace fs = std::filesystem;

bool is_hdf5(const fs::path& name) { return is_one_of(extension_of(name), {".h5", ".hdf5", ".nxs", ".nx"}); }

/// The files of a series, which lie wherever its first does. `group` starts the keys that its flats have twins of.
Paths numbered_files(const Translation& translation, const std::string& prefix, const std::string& group,
                     const std::vector<Index>& numbers) {
  const ParFile& par = translation.par;
  const std::string postfix = par.text_or(group.empty() ? "FILE_POSTFIX" : group + "POSTFIX", ".edf");
  const Index digits =
      par.flag(group + "NUMBER_LENGTH_VARIES") ? 1 : par.integer_or(group + "LENGTH_OF_NUMERICAL_PART", 4, 1, 20);
  const auto name_of = [&](Index number) {
    return fs::path(fmt::format("{}{:0{}}{}", prefix, number, digits, postfix));
  };
  const fs::path folder = translation.locate(name_of(numbers.front())).parent_path();
  constexpr std::size_t between_checks = 1 << 16;  // A slip in the last number must not fill the memory with names.
  Paths files;
  for (const Index number : numbers) {
    files.push_back(as_on_disk(folder / name_of(number).filename()));
    if (files.size() % between_checks == 0) File::open(files.back());
  }
  return files;
}

struct Views {
  Index first = 0;
  Index interval = 1;
  Index count = 0;
};

Views views_of(const ParFile& par) {
  const Index first = par.integer_or("NUM_FIRST_IMAGE", 0, 0, largest_number);
  const Index interval = par.integer_or("FILE_INTERVAL", 1, 1, largest_number);
  if (!par.has("NUM_LAST_IMAGE")) par.reject_value("NUM_LAST_IMAGE", "");
  const Index last = par.integer_or("NUM_LAST_IMAGE", 0, first, first + limits::views - 1);
  return {first, interval, (last - first) / interval + 1};
}

void name_projections(Translation& translation, const Views& views) {
  const ParFile& par = translation.par;
  ScanOptions& scan = translation.job.scan;
  const std::string prefix = par.text("FILE_PREFIX");
  std::vector<Index> numbers(views.count);
  for (Index view = 0; view < views.count; ++view) numbers[view] = views.first + view * views.interval;
  if (is_hdf5(prefix) || par.integer_or("MULTIFRAME", 0, 0, 2) > 0) {
    scan.lists.frames = {translation.locate(prefix)};
    scan.lists.views = std::move(numbers);
  } else {
    scan.lists.frames = numbered_files(translation, prefix, "", numbers);
  }
  if (!translation.overrides({"h5-data"})) scan.data_sets.projections = par.text_or("PROJ_DS_NAME", "data");
  if (!scan.order) scan.order = Order::projections;
}

/// When each flat was taken, in frames from the first view's, up to the first that is not before frame `last`.
std::vector<Index> flat_moments(const ParFile& par, Index last) {
  constexpr std::string_view key = "FF_FILE_INTERVAL";
  std::vector<Index> moments{0};
  if (!par.is_list(key)) {
    const Index interval = par.integer_or(key, 1500, 1, largest_number);
    if (last / interval > limits::files) par.reject_value(key, fmt::format("one for at most {} flats", limits::files));
    while (moments.back() < last) moments.push_back(moments.back() + interval);
    return moments;
  }
  const std::vector<std::string> items = par.list(key);
  const bool holds_moments = number_in(items.front()) == 0;
  for (std::size_t at = holds_moments ? 1 : 0; moments.back() < last; ++at) {
    if (at == items.size()) par.reject_value(key, fmt::format("a list that reaches frame {}", last));
    const double step = number_in(items[at]).value_or(0) - double(holds_moments ? moments.back() : 0);
    if (step < 1 || step > largest_number || step != std::floor(step)) {
      par.reject_value(key, "a list of intervals, or of ascending frame numbers from 0");
    }
    moments.push_back(moments.back() + Index(step));
  }
  return moments;
}

/// The numbers stop at the last flat's, which still counts as taken a whole interval after the one before.
std::vector<Index> flat_numbers(const ParFile& par, const std::vector<Index>& moments) {
  const Index first = par.integer_or("FF_NUM_FIRST_IMAGE", 0, 0, largest_number);
  const Index last = par.integer_or("FF_NUM_LAST_IMAGE", 1500, 0, largest_number);
  std::vector<Index> numbers(moments.size());
  std::ranges::transform(moments, numbers.begin(), [&](Index moment) { return std::min(first + moment, last); });
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

std::vector<FlatFiles> changing_flats(const Translation& translation, const Views& views) {
  const ParFile& par = translation.par;
  const std::vector<Index> moments = flat_moments(par, (views.count - 1) * views.interval);
  const std::vector<Index> numbers = flat_numbers(par, moments);
  Paths files;
  bool is_stack = false;
  if (par.is_list("FF_PREFIX")) {
    for (const std::string& name : par.list("FF_PREFIX")) files.push_back(translation.locate(name));
    if (files.size() < numbers.size()) par.reject_value("FF_PREFIX", fmt::format("{} files", numbers.size()));
  } else {
    const std::string prefix = par.text_or("FF_PREFIX", "refHST");
    is_stack = is_hdf5(prefix) || (par.seems_on("MULTIFRAME") && is_image(prefix));
    files = is_stack ? Paths(numbers.size(), translation.locate(prefix))
                     : numbered_files(translation, prefix, "FF_", numbers);
  }
  std::vector<FlatFiles> flats;
  flats.reserve(numbers.size());
  for (Index at = 0; at < std::ssize(numbers); ++at) {
    flats.push_back(
        {{files[at]}, double(moments[at]) / double(views.interval), is_stack ? std::optional(at) : std::nullopt});
  }
  return flats;
}

void name_fields(Translation& translation, const Views& views) {
  const ParFile& par = translation.par;
  ScanOptions& scan = translation.job.scan;
  if (wants(scan, Field::darks) && par.flag("SUBTRACT_BACKGROUND")) {
    scan.lists.darks = {translation.locate(par.text("BACKGROUND_FILE"))};
    if (scan.data_sets.darks.empty()) scan.data_sets.darks = par.text_or("BACKGROUND_DS_NAME", "data");
  }
  if (wants(scan, Field::flats) && par.flag("CORRECT_FLATFIELD")) {
    scan.lists.flats = par.flag("FLATFIELD_CHANGING")
                           ? changing_flats(translation, views)
                           : std::vector{FlatFiles{{translation.locate(par.text("FLATFIELD_FILE"))}}};
    if (scan.data_sets.flats.empty()) scan.data_sets.flats = par.text_or("FF_DS_NAME", "data");
  }
  if (translation.takes("values", "CORRECT_FLATFIELD")) {
    scan.values = wants(scan, Field::flats) && wants(scan, Field::darks) ? Values::transmission : Values::counts;
  }
}

/// PyHST reads only as many as it has views.
template <class T>
void fit_to_views(std::vector<T>& items, const fs::path& file, Index views, Translation& translation) {
  translation.files.push_back(file);
  const std::string counts =
      fmt::format("{} has {} entries, but the scan has {} projections", file.string(), items.size(), views);
  if (std::ssize(items) < views) reject("{}", counts);
  if (std::ssize(items) > views) translation.warnings.push_back(counts + "; the first are used, as in PyHST");
  items.resize(views);
}

void translate_angles(Translation& translation, Index views) {
  const ParFile& par = translation.par;
  ScanOptions& scan = translation.job.scan;
  if (!translation.takes("angles", par.has("ANGLES_FILE") ? "ANGLES_FILE" : "ANGLE_BETWEEN_PROJECTIONS")) return;
  const double offset = par.number_or("ANGLE_OFFSET", 0);
  std::vector<double> degrees;
  if (par.has("ANGLES_FILE")) {
    const fs::path file = translation.locate(par.text("ANGLES_FILE"));
    StoredAngles stored = parse_angles(contents_of(file, "the angles"), file.string(), views);
    if (scan.angle_unit) stored.unit = std::exchange(scan.angle_unit, std::nullopt);
    fit_to_views(stored.numbers, file, views, translation);
    degrees = to_degrees(std::move(stored), file.string(), views).value;
    for (double& angle : degrees) angle += offset;
    scan.angles = std::move(degrees);
    return;
  }
  const double step = par.number("ANGLE_BETWEEN_PROJECTIONS");
  if (step == 0 || std::abs(step) > 360) par.reject_value("ANGLE_BETWEEN_PROJECTIONS", "a step in degrees");
  if (scan.endpoint) reject("--endpoint applies only to --angles FIRST:LAST");
  scan.angles = AngleSpan{offset, offset + step * double(views)};
}

void translate_shifts(Translation& translation, Index views) {
  std::vector<ViewOffset>& shifts = translation.job.scan.shift_values;
  if (!shifts.empty() || !translation.takes("shifts", "AXIS_CORRECTION_FILE")) return;
  if (!translation.par.flag("DO_AXIS_CORRECTION")) return;
  const fs::path file = translation.locate(translation.par.text("AXIS_CORRECTION_FILE"));
  shifts = read_shifts(file);
  fit_to_views(shifts, file, views, translation);
  const auto binning = double(translation.binning);
  for (ViewOffset& shift : shifts) shift = {shift.columns * binning, shift.rows * binning};
}

}  // namespace

fs::path Translation::locate(const fs::path& name) const {
  const fs::path folder = fs::path(par.name()).parent_path();
  std::error_code unreachable;
  if (name.is_relative() || fs::exists(as_on_disk(name), unreachable)) return as_on_disk(folder / name);
  for (auto first = std::next(name.begin()); first != name.end(); ++first) {
    fs::path moved = folder;
    for (auto part = first; part != name.end(); ++part) moved /= *part;
    moved = as_on_disk(moved);
    if (fs::exists(moved, unreachable)) return moved;
  }
  reject("{} names {}, which is neither there nor beside it{}", par.name(), name.string(),
         encoding_advice(name.native()));
}

void translate_frames(Translation& translation) {
  const Views views = views_of(translation.par);
  name_projections(translation, views);
  name_fields(translation, views);
  translate_angles(translation, views.count);
  translate_shifts(translation, views.count);
}

}  // namespace raymill::pyhst
