#include "io/scan.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/memory_io.hpp"
#include "io/raw_array.hpp"
#include "io/read/angles.hpp"
#include "io/read/facts.hpp"
#include "io/read/formats.hpp"
#include "io/read/geometry/geometry.hpp"
#include "io/read/orient.hpp"
#include "io/read/selection.hpp"
#include "io/read/shifts.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

template <class T>
std::optional<T> value_of(const std::optional<Found<T>>& found) {
  return found ? std::optional(found->value) : std::nullopt;
}

void override_level(FoundField& field, const std::optional<double>& level, bool has_frames, const std::string& word) {
  if (!level) return;
  if (has_frames) reject("{0}s and --{0}-level are both given; leave out one or the other", word);
  if (!std::isfinite(*level)) reject("--{}-level is {}", word, *level);
  field = {.level = Found<double>{*level, "--" + word + "-level"}};
}

void override_fields(FoundScan& found, const ScanOptions& options) {
  const FileLists& lists = options.lists;
  if (!options.flats.empty()) found.flats = {read_field(options.flats, Field::flats, options)};
  if (!options.darks.empty()) found.darks = {read_field(options.darks, Field::darks, options)};
  if (!lists.flats.empty()) found.flats = open_flat_series(lists.flats, options);
  if (!lists.darks.empty()) found.darks = {open_field_files(lists.darks, Field::darks, options)};
  override_level(found.flats, options.flat_level, found.flats.frames.has_value(), "flat");
  override_level(found.darks, options.dark_level, found.darks.frames.has_value(), "dark");
  for (const Field which : {Field::flats, Field::darks}) {
    FoundField& field = found.field(which);
    if ((field.frames || field.level) && !may_be_counts(options)) {
      reject("{} apply only to counts, but --values is {}; leave out one or the other", word_for(which),
             word_for(*options.values));
    }
    if (!field.frames) continue;
    if (field.frames->origin == found.projections.origin) {
      reject("--{} names the projections themselves, {}", word_for(which), found.projections.origin);
    }
    field.frames = as_field(std::move(*field.frames), found.projections, word_for(which));
  }
}

void override_positive(std::optional<Found<double>>& found, const std::optional<double>& given, const char* option) {
  if (!given) return;
  if (!std::isfinite(*given) || *given <= 0) reject("{} is {}; it must be above 0", option, *given);
  found = {*given, option};
}

void settle_angles(FoundScan& found, const ScanOptions& options) {
  const Index views = found.projections.source->shape()[0];
  if (!options.geometry.empty()) {
    found.rotation.reset();
    return;
  }
  if (auto angles = given_angles(options, views)) found.angles = std::move(angles);
  if (!found.angles && asks_for_cone_beam(options)) {
    found.angles = {spread({0, 360}, false, views), "assumed"};
    found.warnings.emplace_back("no angles are given, so equal steps round one turn are assumed; see --angles");
  }
  if (options.rotation) found.rotation = {*options.rotation, "--rotation"};
  if (!found.angles || value_of(found.rotation) != Rotation::clockwise) return;
  for (double& angle : found.angles->value) angle = -angle;
}

void follow_rtk(FoundScan& found, const ScanOptions& options) {
  const DataType type = found.projections.source->type();
  if (!found.values) {
    const bool are_counts = is_integer(type);
    found.values = {are_counts ? Values::counts : Values::line_integrals,
                    fmt::format("as RTK takes {}", are_counts ? "integers" : "floats")};
    if (!are_counts && !found.follows_rtk && !options.image.as_rtk) {
      found.warnings.emplace_back("the floats are taken to be line integrals; if they are not, give --values");
    }
  }
  if (found.values->value != Values::counts || found.flats.frames || found.flats.level || !is_integer(type)) return;
  const double level =
      std::ldexp(1, static_cast<int>(8 * bytes_of(type)) - (name_of(type).starts_with('i') ? 1 : 0)) - 1;
  found.flats.level = {level, fmt::format("the greatest {}, as in RTK", name_of(type))};
  found.warnings.push_back(
      fmt::format("there are no flats, so the open beam is taken to be {:.0f}; see --flats and --flat-level", level));
}

void settle_values(FoundScan& found, const ScanOptions& options) {
  if (options.values) found.values = {*options.values, "--values"};
  if (!found.values && (found.flats.frames || found.flats.level))
    found.values = {Values::counts, "implied by the flats"};
  if (!found.values && (found.darks.frames || found.darks.level))
    found.values = {Values::counts, "implied by the darks"};
  // In HDF5 and in a scanner's own files, flats that are absent were lost.
  const bool is_bare = !found.circle && !contains(found.format.value, "HDF5");
  if (found.follows_rtk || (is_bare && asks_for_cone_beam(options))) follow_rtk(found, options);
  const std::optional<Found<double>>& flat = found.flats.level;
  const double dark = value_of(found.darks.level).value_or(0);
  if (flat && flat->value <= dark) {
    reject("the open beam, {:g} ({}), is no brighter than the dark, {:g}", flat->value, flat->origin, dark);
  }
}

std::vector<std::filesystem::path> files_of(const FoundScan& found, const ScanOptions& options) {
  std::vector<std::filesystem::path> files = found.projections.files;
  for (const FoundField* field : {&found.flats, &found.darks}) {
    if (field->frames) files.insert(files.end(), field->frames->files.begin(), field->frames->files.end());
  }
  files.insert(files.end(), found.files.begin(), found.files.end());
  files.insert(files.end(), {options.geometry, options.shifts});
  for (const std::filesystem::path& named : {options.input, options.flats, options.darks}) {
    if (!names_many(named)) files.push_back(named);
  }
  if (const auto* path = std::get_if<std::filesystem::path>(&options.angles)) files.push_back(*path);
  std::erase(files, std::filesystem::path());
  const auto text = [](const std::filesystem::path& path) -> const std::string& { return path.native(); };
  std::ranges::sort(files, {}, text);
  files.erase(std::ranges::unique(files, {}, text).begin(), files.end());
  return files;
}

Scan settle(FoundScan found, const ScanOptions& options, const WrapProjections& wrap) {
  if (const Index views = found.projections.source->shape()[0]; views > limits::views) {
    reject("{} has {} views; the limit is {}", found.projections.origin, views, limits::views);
  }
  override_fields(found, options);
  override_positive(found.pixel_size, options.pixel_size, "--pixel-size");
  override_positive(found.energy, options.energy, "--energy");
  override_positive(found.distance, options.distance, "--distance");
  settle_angles(found, options);
  settle_values(found, options);
  ImageStack stack{found.projections.source, image_grid(found, options)};
  if (wrap) wrap(stack);
  std::optional<ConeGeometry> cone = cone_geometry(found, options, stack);
  Scan scan{.projections = stack.source,
            .flats = found.flats.frames ? found.flats.frames->source : nullptr,
            .flat_series = found.flats.series,
            .darks = found.darks.frames ? found.darks.frames->source : nullptr,
            .flat_level = value_of(found.flats.level),
            .dark_level = value_of(found.darks.level),
            .angles = value_of(found.angles).value_or(std::vector<double>()),
            .values = value_of(found.values),
            .pixel_size = value_of(found.pixel_size),
            .cone = std::move(cone),
            .energy = value_of(found.energy),
            .distance = value_of(found.distance),
            .files = files_of(found, options),
            .facts = facts_of(found),
            .warnings = found.warnings,
            .missing = found.missing};
  if (auto shifts = given_shifts(options, scan.projections->shape()[0])) {
    scan.facts.push_back(fact_of(*shifts));
    scan.shifts = std::move(shifts->value);
  }
  apply_selection(options.selection, scan);
  return scan;
}

std::string origin_of_array(std::string_view name) { return fmt::format("the array of {}", name); }

std::shared_ptr<const Source> in_memory(const ConstArray& array, std::string_view name) {
  const std::string origin = origin_of_array(name);
  checked_bytes(array.shape, array.type, origin);
  if (array.data == nullptr) reject("{} is a null pointer", origin);
  if (array.strides[2] != 1 && array.shape[2] > 1) {
    reject("{} has a stride of {} along its last axis, which must be contiguous", origin, array.strides[2]);
  }
  return std::make_shared<ArraySource>(array);
}

StoredArray callers_array(const std::shared_ptr<const Source>& source, std::string_view name) {
  StoredArray stored{.source = source, .origin = origin_of_array(name), .layout = "read in parts"};
  if (const std::optional<ConstArray> array = source->resident()) {
    stored.layout = array->gpu == on_host ? "in memory" : fmt::format("on cuda:{}", array->gpu);
  }
  return stored;
}

}  // namespace

Scan open_scan(const ScanOptions& options, const WrapProjections& wrap) {
  return settle(read_scan(options), options, wrap);
}

Scan open_scan(const ScanArrays& arrays, const ScanOptions& options) {
  const auto field = [](const ConstArray& array, std::string_view name) {
    return array.shape[0] == 0 ? nullptr : in_memory(array, name);
  };
  return open_scan(ScanSources{in_memory(arrays.projections, "projections"), field(arrays.flats, "flats"),
                               field(arrays.darks, "darks")},
                   options);
}

Scan open_scan(const ScanSources& sources, const ScanOptions& options) {
  ScanOptions own = options;
  FoundScan found{.format = {"arrays", "the caller"}};
  if (sources.projections) {
    own.input.clear();
    found.projections = as_projections(callers_array(sources.projections, "projections"), options.order);
  } else {
    found = read_scan(options);
  }
  if (sources.flats) found.flats = {callers_array(sources.flats, "flats")};
  if (sources.darks) found.darks = {callers_array(sources.darks, "darks")};
  return settle(std::move(found), own, {});
}

std::vector<std::string> missing_from(const Scan& scan) {
  std::vector<std::string> missing = scan.missing;
  if (scan.angles.empty() && !scan.cone) {
    missing.emplace_back(
        "the angles are unknown: give --angles FILE or --angles FIRST:LAST; for a cone beam, give --geometry, or "
        "--source-distance and --detector-distance");
  }
  if (!scan.values) {
    missing.emplace_back("the kind of values is unknown: give --values counts, transmission or line-integrals");
  }
  if (scan.values == Values::counts && !scan.flats && !scan.flat_level) {
    missing.emplace_back(
        "counts need flats, and there are none: give --flats or --flat-level, or --values transmission or "
        "line-integrals if the "
        "projections are already corrected");
  }
  return missing;
}

}  // namespace raymill
