#include "io/read/hdf5_scan.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "io/read/angles.hpp"
#include "io/read/hdf5_contents.hpp"
#include "io/read/image_keys.hpp"
#include "io/read/orient.hpp"
#include "io/read/units.hpp"

namespace raymill {
namespace {

/// Acquisition programs write one frame of zeros where they took none.
bool is_placeholder(const Source& frames) {
  const Shape shape = frames.shape();
  if (shape[0] != 1) return false;
  constexpr Index values_per_read = Index{1} << 20;
  const Index rows = round_up(ceil_div(values_per_read, shape[2]), frames.unit()[1]);
  std::vector<std::byte> bytes;
  return std::ranges::all_of(tiles_of(whole(shape), {1, rows, shape[2]}), [&](const Box& box) {
    bytes.resize(count_of(box) * bytes_of(frames.type()));
    frames.read(box, {bytes.data(), frames.type(), shape_of(box)});
    return std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{0}; });
  });
}

StoredArray open_frames(const hdf5::Reader& file, const std::string& path, bool needs_order) {
  StoredArray array = file.array(path);
  const std::string stated = file.keyword(path, "axes");
  const std::vector<std::string> axes = split(stated, ":, ");
  if (axes.empty() || array.rank != 3) return array;
  if (stated == "z:y:x" && needs_order) {
    reject("{} has axes z:y:x, so it is a volume; if it is a scan after all, give --order", array.origin);
  }
  if (axes.size() == 3 && axes[2] == "x" && axes[1] == "y") array.order = Order::projections;
  if (axes.size() == 3 && axes[2] == "x" && axes[0] == "y") array.order = Order::sinograms;
  if (!array.order && needs_order) {
    reject("{} has axes \"{}\"; raymill reads theta:y:x (--order projections) and y:theta:x (--order sinograms)",
           array.origin, stated);
  }
  return array;
}

std::optional<StoredArray> field_frames(const hdf5::Reader& file, const std::string& path) {
  if (path.empty() || !file.has_values(path)) return std::nullopt;
  StoredArray frames = open_frames(file, path, false);
  if (is_placeholder(*frames.source)) return std::nullopt;
  return frames;
}

FoundField read_field(const hdf5::Reader& file, const FieldPaths& paths, Field field) {
  if (paths.is_named) return {open_frames(file, paths.frames, false)};
  FoundField found{field_frames(file, paths.frames)};
  const std::optional<double> level = file.number(paths.level);
  // A flat level of 0 is what is stored when none was set.
  if (!found.frames && level && (field == Field::darks || *level > 0))
    found.level = {*level, file.name_of(paths.level)};
  return found;
}

std::optional<AngleUnit> unit_of_angles(const hdf5::Reader& file, const std::string& path, const ScanOptions& options) {
  if (options.angle_unit) return options.angle_unit;
  const std::string word = file.keyword(path, "units");
  const std::optional<AngleUnit> unit = angle_unit(word);
  if (!unit && !word.empty()) {
    reject("{} is in \"{}\", neither degrees nor radians; give --angle-unit or --angles", file.name_of(path), word);
  }
  return unit;
}

/// With keys, the file may hold an angle for every frame, or only for the projections.
std::vector<double> stored_angles(const StoredArray& array, const std::optional<ImageKeys>& keys, Index views) {
  if (!keys || count_of(array.source->shape()) != keys->frames) return angles_in(array, views);
  const std::vector<double> all = angles_in(array, keys->frames);
  std::vector<double> angles(views);
  std::ranges::transform(keys->projections, angles.begin(), [&](Index frame) { return all[frame]; });
  return angles;
}

void read_angles(const hdf5::Reader& file, const Hdf5Contents& paths, const std::optional<ImageKeys>& keys,
                 const ScanOptions& options, FoundScan& scan) {
  const Index views = scan.projections.source->shape()[0];
  const double step = file.number(paths.angle_step).value_or(0);
  if (!options.data_sets.angles.empty() || file.has_values(paths.angles)) {
    const StoredArray stored = file.array(paths.angles);
    scan.files.insert(scan.files.end(), stored.files.begin(), stored.files.end());
    scan.angles = to_degrees({stored_angles(stored, keys, views), unit_of_angles(file, paths.angles, options)},
                             file.name_of(paths.angles), views);
  } else if (step != 0) {
    const double start = file.number(paths.first_angle).value_or(0);
    scan.angles = to_degrees({spread({start, start + step * static_cast<double>(views)}, false, views),
                              unit_of_angles(file, paths.angle_step, options).value_or(AngleUnit::degrees)},
                             file.name_of(paths.angle_step) + " and rotation_start", views);
  } else if (paths.assumes_half_turn && !asks_for_cone_beam(options)) {
    scan.warnings.push_back(fmt::format(
        "{} is absent, so 0 to 180 degrees is assumed, both ends included; see --angles", file.name_of(paths.angles)));
    scan.angles = {spread({0, 180}, true, views), "assumed"};
  }
}

/// Real files hold text or -1 where a quantity is unknown.
std::optional<Found<double>> read_quantity(const hdf5::Reader& file, const QuantityPath& quantity,
                                           std::optional<double> (*scale_of)(std::string_view), const char* option,
                                           std::vector<std::string>& warnings) {
  const double number = file.number(quantity.path).value_or(0);
  if (number <= 0) return std::nullopt;
  const std::string origin = file.name_of(quantity.path);
  const std::string unit = file.keyword(quantity.path, "units");
  if (const std::optional<double> scale = scale_of(unit.empty() ? quantity.usual_unit : unit)) {
    return Found<double>{number * *scale, origin};
  }
  warnings.push_back(fmt::format("{} has {}, so it is not used; see {}", origin,
                                 unit.empty() ? "no unit" : fmt::format("the unknown unit \"{}\"", unit), option));
  return std::nullopt;
}

void compare_row_pitch(const hdf5::Reader& file, const Hdf5Contents& paths, FoundScan& scan) {
  if (!scan.pixel_size) return;
  const QuantityPath path{paths.row_pitch, file.keyword(paths.pixel_size.path, "units")};
  const auto pitch = read_quantity(file, path, millimetres_in, "--pixel-size", scan.warnings);
  if (!pitch || std::abs(pitch->value / scan.pixel_size->value - 1) <= 1e-3) return;
  scan.warnings.push_back(fmt::format("{} is {:g} um, but pixels are taken to be square, at x_pixel_size's {:g} um",
                                      pitch->origin, 1000 * pitch->value, 1000 * scan.pixel_size->value));
}

void read_quantities(const hdf5::Reader& file, const Hdf5Contents& paths, const ScanOptions& options, FoundScan& scan) {
  if (!options.pixel_size)
    scan.pixel_size = read_quantity(file, paths.pixel_size, millimetres_in, "--pixel-size", scan.warnings);
  compare_row_pitch(file, paths, scan);
  if (!options.energy)
    scan.energy = read_quantity(file, paths.energy, kilo_electronvolts_in, "--energy", scan.warnings);
  if (!options.distance)
    scan.distance = read_quantity(file, paths.distance, millimetres_in, "--distance", scan.warnings);
  for (const std::string& path : paths.flips) {
    if (file.number(path).value_or(0) == 0) continue;
    scan.warnings.push_back(fmt::format("{} is set, but the frames are used as they are stored", file.name_of(path)));
  }
}

}  // namespace

FoundScan read_hdf5_scan(const ScanOptions& options) {
  const hdf5::Reader file(options.input);
  const Hdf5Contents paths = contents_of(file, options);
  const StoredArray frames = as_projections(open_frames(file, paths.projections, !options.order), options.order);
  FoundScan scan{.format = {paths.format, options.input.string() + (paths.entry.empty() ? "" : ":" + paths.entry)},
                 .projections = frames};
  std::optional<ImageKeys> keys;
  if (!paths.keys.empty()) {
    keys = read_image_keys(file.array(paths.keys), frames);
    scan.projections = keyed_projections(frames, *keys);
    if (keys->unused > 0)
      scan.facts.push_back({"not used", fmt::format("{} alignment or invalid frames", keys->unused), keys->origin});
  }
  if (keys || paths.holds_counts) scan.values = {Values::counts, fmt::format("as {} stores them", paths.format)};
  for (const Field field : {Field::flats, Field::darks}) {
    const FieldPaths& own = field == Field::flats ? paths.flats : paths.darks;
    scan.ignores_fields |= !may_be_counts(options) && (keys || file.has(own.frames));
    if (!wants(options, field)) continue;
    if (keys && !own.is_named) scan.field(field) = keyed_field(frames, *keys, field);
    if (!scan.field(field).frames) scan.field(field) = read_field(file, own, field);
  }
  if (wants_angles(options)) read_angles(file, paths, keys, options, scan);
  read_quantities(file, paths, options, scan);
  return scan;
}

StoredArray read_hdf5_frames(const std::filesystem::path& path, const ScanOptions& options) {
  ScanOptions one{.input = path, .data_sets = options.data_sets};
  const hdf5::Reader file(path);
  return open_frames(file, contents_of(file, one).projections, !options.order);
}

StoredArray read_hdf5_field(const std::filesystem::path& path, Field field, const ScanOptions& options) {
  const hdf5::Reader file(path);
  const bool wants_flats = field == Field::flats;
  const std::string& named = wants_flats ? options.data_sets.flats : options.data_sets.darks;
  if (!named.empty()) return open_frames(file, named, false);
  const Hdf5Contents paths = field_contents_of(file, options);
  if (!paths.keys.empty()) {
    const StoredArray frames = as_projections(open_frames(file, paths.projections, true), std::nullopt);
    FoundField found = keyed_field(frames, read_image_keys(file.array(paths.keys), frames), field);
    if (!found.frames) reject("{} marks no frames as {}", file.name_of(paths.keys), word_for(field));
    return std::move(*found.frames);
  }
  const std::string& own = (wants_flats ? paths.flats : paths.darks).frames;
  if (std::optional<StoredArray> frames = field_frames(file, own)) return std::move(*frames);
  const bool is_scan = field_frames(file, (wants_flats ? paths.darks : paths.flats).frames).has_value();
  if (is_scan || !file.has(paths.projections)) {
    reject("{} has no frames in {}; name their data set with --h5-{}", path.string(), own, word_for(field));
  }
  return open_frames(file, paths.projections, false);
}

}  // namespace raymill
