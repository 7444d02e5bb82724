#include "io/read/dxchange.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/dxchange_paths.hpp"
#include "io/hdf5/reader.hpp"
#include "io/read/angles.hpp"
#include "io/read/orient.hpp"
#include "io/words.hpp"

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

StoredArray open_frames(const hdf5::Reader& file, const char* path, bool needs_order) {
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

std::optional<StoredArray> field_frames(const hdf5::Reader& file, Field field) {
  const char* path = field == Field::flats ? dxchange::flats : dxchange::darks;
  if (!file.has_values(path)) return std::nullopt;
  StoredArray frames = open_frames(file, path, false);
  if (is_placeholder(*frames.source)) return std::nullopt;
  return frames;
}

FoundField read_field(const hdf5::Reader& file, Field field) {
  FoundField found{field_frames(file, field)};
  const char* path = field == Field::flats ? dxchange::flat_level : dxchange::dark_level;
  const std::optional<double> level = file.number(path);
  // A flat level of 0 is what is stored when none was set.
  if (!found.frames && level && (field == Field::darks || *level > 0)) found.level = {*level, file.name_of(path)};
  return found;
}

std::optional<AngleUnit> unit_of_angles(const hdf5::Reader& file, const char* path) {
  const std::string word = file.keyword(path, "units");
  const std::optional<AngleUnit> unit = angle_unit(word);
  if (!unit && !word.empty()) {
    reject("{} is in \"{}\", neither degrees nor radians; give --angles", file.name_of(path), word);
  }
  return unit;
}

Found<std::vector<double>> read_angles(const hdf5::Reader& file, Index views, std::vector<std::string>& warnings) {
  if (file.has_values(dxchange::theta)) {
    return to_degrees({angles_in(file.array(dxchange::theta), views), unit_of_angles(file, dxchange::theta)},
                      file.name_of(dxchange::theta), views);
  }
  const double step = file.number(dxchange::rotation_step).value_or(0);
  if (step != 0) {
    const double start = file.number(dxchange::rotation_start).value_or(0);
    return to_degrees({spread({start, start + step * static_cast<double>(views)}, false, views),
                       unit_of_angles(file, dxchange::rotation_step).value_or(AngleUnit::degrees)},
                      file.name_of(dxchange::rotation_step) + " and rotation_start", views);
  }
  warnings.push_back(fmt::format("{} is absent, so 0 to 180 degrees is assumed, both ends included; see --angles",
                                 file.name_of(dxchange::theta)));
  return {spread({0, 180}, true, views), "assumed"};
}

std::optional<double> millimetres_in(std::string_view unit) {
  if (is_one_of(unit, {"", "um", "\u00B5m", "\u03BCm"}) || unit.starts_with("micro")) return 1e-3;
  if (unit == "nm" || unit.starts_with("nanomet")) return 1e-6;
  if (unit == "mm" || unit.starts_with("millimet")) return 1;
  if (unit == "cm" || unit.starts_with("centimet")) return 10;
  if (unit == "m" || unit.starts_with("met")) return 1e3;
  return std::nullopt;
}

void read_pixel_size(const hdf5::Reader& file, FoundScan& scan) {
  const double size = file.number(dxchange::pixel_size).value_or(0);
  if (size <= 0) return;
  const std::string origin = file.name_of(dxchange::pixel_size);
  const std::string unit = file.keyword(dxchange::pixel_size, "units");
  if (const std::optional<double> scale = millimetres_in(unit)) {
    scan.pixel_size = {size * *scale, origin};
  } else {
    scan.warnings.push_back(fmt::format("{} has the unknown unit \"{}\"; give --pixel-size", origin, unit));
  }
}

}  // namespace

FoundScan read_dxchange(const ScanOptions& options) {
  const hdf5::Reader file(options.input);
  if (!file.has(dxchange::data)) {
    reject("{} is HDF5 but not a DXchange scan: it has no {}", options.input.string(), dxchange::data);
  }
  FoundScan scan{.format = {"DXchange HDF5", options.input.string()},
                 .projections = as_projections(open_frames(file, dxchange::data, !options.order), options.order),
                 .values = Found<Values>{Values::counts, "as DXchange stores them"}};
  if (may_be_counts(options)) {
    if (options.flats.empty()) scan.flats = read_field(file, Field::flats);
    if (options.darks.empty()) scan.darks = read_field(file, Field::darks);
  } else {
    scan.ignores_fields = file.has(dxchange::flats) || file.has(dxchange::darks);
  }
  if (std::holds_alternative<std::monostate>(options.angles)) {
    scan.angles = read_angles(file, scan.projections.source->shape()[0], scan.warnings);
  }
  if (!options.pixel_size) read_pixel_size(file, scan);
  return scan;
}

StoredArray read_dxchange_field(const std::filesystem::path& path, Field field) {
  const hdf5::Reader file(path);
  const bool wants_flats = field == Field::flats;
  if (std::optional<StoredArray> frames = field_frames(file, field)) return std::move(*frames);
  const bool is_scan = field_frames(file, wants_flats ? Field::darks : Field::flats).has_value();
  if (is_scan || !file.has(dxchange::data)) {
    reject("{} has no frames in {}", path.string(), wants_flats ? dxchange::flats : dxchange::darks);
  }
  return open_frames(file, dxchange::data, false);
}

}  // namespace raymill
