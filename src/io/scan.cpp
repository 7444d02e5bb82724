#include "io/scan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "core/text.hpp"
#include "io/raw_array.hpp"
#include "io/read/angles.hpp"
#include "io/read/formats.hpp"
#include "io/read/orient.hpp"

namespace raymill {
namespace {

std::string word_for(Values values) {
  constexpr std::array words{"counts", "transmission", "line-integrals"};
  return words.at(static_cast<std::size_t>(values));
}

void override_fields(FoundScan& found, const ScanOptions& options) {
  if (!options.flats.empty()) found.flats = {read_field(options.flats, Field::flats)};
  if (!options.darks.empty()) found.darks = {read_field(options.darks, Field::darks)};
  for (const auto& [field, name] : {std::pair(&found.flats, "flats"), std::pair(&found.darks, "darks")}) {
    if (!field->frames) continue;
    if (options.values && !may_be_counts(options)) {
      reject("{} apply only to counts, but --values is {}; leave out one or the other", name,
             word_for(*options.values));
    }
    if (field->frames->origin == found.projections.origin) {
      reject("--{} names the projections themselves, {}", name, found.projections.origin);
    }
    field->frames = as_field(std::move(*field->frames), found.projections, name);
  }
}

void apply_options(FoundScan& found, const ScanOptions& options) {
  override_fields(found, options);
  if (auto angles = given_angles(options, found.projections.source->shape()[0])) found.angles = std::move(angles);
  if (options.pixel_size) {
    if (!std::isfinite(*options.pixel_size) || *options.pixel_size <= 0) {
      reject("--pixel-size is {} mm; it must be above 0", *options.pixel_size);
    }
    found.pixel_size = {*options.pixel_size, "--pixel-size"};
  }
  if (options.values) found.values = {*options.values, "--values"};
  if (!found.values && found.flats.frames) found.values = {Values::counts, "implied by the flats"};
}

Fact fact_of(std::string name, const StoredArray& array) {
  return {std::move(name),
          fmt::format("{} {}, {}", shape_text(array.source->shape()), name_of(array.source->type()), array.layout),
          array.origin};
}

Fact fact_of(std::string name, const FoundField& field, bool is_ignored) {
  if (field.frames) return fact_of(std::move(name), *field.frames);
  if (field.level) return {std::move(name), fmt::format("{:g} everywhere", field.level->value), field.level->origin};
  if (is_ignored) return {std::move(name), "ignored, since the values are not counts", "--values"};
  return {std::move(name), "none", "not given"};
}

template <class T, class Spell>
Fact fact_of(std::string name, const std::optional<Found<T>>& found, Spell spell) {
  if (!found) return {std::move(name), "unknown", "not given"};
  return {std::move(name), spell(found->value), found->origin};
}

std::vector<Fact> facts_of(const FoundScan& found) {
  const auto spell_angles = [](const std::vector<double>& angles) {
    const auto [least, most] = std::ranges::minmax(angles);
    const bool descends = angles.front() > angles.back();
    return fmt::format("{} from {:g} to {:g} degrees", angles.size(), descends ? most : least, descends ? least : most);
  };
  return {{"format", found.format.value, found.format.origin},
          fact_of("projections", found.projections),
          fact_of("flats", found.flats, found.ignores_fields),
          fact_of("darks", found.darks, found.ignores_fields),
          fact_of("angles", found.angles, spell_angles),
          fact_of("pixel size", found.pixel_size, [](double size) { return fmt::format("{:g} um", size * 1000); }),
          fact_of("values", found.values, word_for)};
}

std::vector<std::filesystem::path> files_of(const FoundScan& found, const ScanOptions& options) {
  std::vector<std::filesystem::path> files = found.projections.files;
  for (const FoundField* field : {&found.flats, &found.darks}) {
    if (field->frames) files.insert(files.end(), field->frames->files.begin(), field->frames->files.end());
  }
  files.insert(files.end(), {options.input, options.flats, options.darks});
  if (const auto* path = std::get_if<std::filesystem::path>(&options.angles)) files.push_back(*path);
  std::erase(files, std::filesystem::path());
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
}

template <class T>
std::optional<T> value_of(const std::optional<Found<T>>& found) {
  return found ? std::optional(found->value) : std::nullopt;
}

Scan settle(FoundScan found, const ScanOptions& options) {
  apply_options(found, options);
  std::vector<Index> view_numbers(found.projections.source->shape()[0]);
  std::iota(view_numbers.begin(), view_numbers.end(), 0);
  return {.projections = found.projections.source,
          .flats = found.flats.frames ? found.flats.frames->source : nullptr,
          .darks = found.darks.frames ? found.darks.frames->source : nullptr,
          .flat_level = value_of(found.flats.level),
          .dark_level = value_of(found.darks.level),
          .angles = value_of(found.angles).value_or(std::vector<double>()),
          .values = value_of(found.values),
          .pixel_size = value_of(found.pixel_size),
          .energy = options.energy,
          .distance = options.distance,
          .view_numbers = view_numbers,
          .files = files_of(found, options),
          .facts = facts_of(found),
          .warnings = found.warnings};
}

StoredArray in_memory(const ConstArray& array, std::string_view name) {
  const std::string origin = fmt::format("the array of {}", name);
  checked_bytes(array.shape, array.type, origin);
  if (array.data == nullptr) reject("{} is a null pointer", origin);
  if (array.strides[2] != 1 && array.shape[2] > 1) {
    reject("{} has a stride of {} along its last axis, which must be contiguous", origin, array.strides[2]);
  }
  return {.source = std::make_shared<ArraySource>(array),
          .origin = origin,
          .layout = array.gpu == on_host ? "in memory" : fmt::format("on cuda:{}", array.gpu)};
}

FoundField field_in_memory(const ConstArray& array, std::string_view name) {
  if (array.shape[0] == 0) return {};
  if (array.gpu != on_host) reject("the {} are on cuda:{}; they must be in host memory", name, array.gpu);
  return {in_memory(array, name)};
}

}  // namespace

Scan open_scan(const ScanOptions& options, const WrapProjections& /*wrap*/) { return settle(read_scan(options), options); }

Scan open_scan(const ScanArrays& arrays, const ScanOptions& options) {
  ScanOptions without_input = options;
  without_input.input.clear();
  return settle({.format = {"arrays", "the caller"},
                 .projections = as_projections(in_memory(arrays.projections, "projections"), options.order),
                 .flats = field_in_memory(arrays.flats, "flats"),
                 .darks = field_in_memory(arrays.darks, "darks")},
                without_input);
}

std::vector<std::string> missing_from(const Scan& scan) {
  std::vector<std::string> missing;
  if (scan.angles.empty()) missing.emplace_back("the angles are unknown: give --angles FILE or --angles FIRST:LAST");
  if (!scan.values) {
    missing.emplace_back("the kind of values is unknown: give --values counts, transmission or line-integrals");
  }
  if (scan.values == Values::counts && !scan.flats && !scan.flat_level) {
    missing.emplace_back(
        "counts need flats, and there are none: give --flats, or --values transmission or line-integrals if the "
        "projections are already corrected");
  }
  return missing;
}

}  // namespace raymill
