#include "io/read/hdf5_contents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "io/dxchange_paths.hpp"

namespace raymill {
namespace {

using Names = std::vector<std::string>;

/// Paths down to `levels` below the root that pass the test, nearest first. Links may form loops, hence the limits.
template <class Test>
Names search(const hdf5::Reader& file, int levels, Test test) {
  Names found;
  Names groups{"/"};
  for (int level = 0; level < levels; ++level) {
    Names below;
    for (const std::string& group : groups) {
      for (std::string& member : std::ssize(below) < limits::hdf5_objects ? file.members(group) : Names()) {
        (test(member) ? found : below).push_back(std::move(member));
      }
    }
    groups = std::move(below);
  }
  return found;
}

Names nxtomo_entries(const hdf5::Reader& file) {
  return search(file, 3, [&](const std::string& group) { return file.word(group + "/definition") == "nxtomo"; });
}

Hdf5Contents dxchange_contents() {
  return {.format = "DXchange HDF5",
          .projections = dxchange::data,
          .flats = {dxchange::flats, dxchange::flat_level},
          .darks = {dxchange::darks, dxchange::dark_level},
          .angles = dxchange::theta,
          .first_angle = dxchange::rotation_start,
          .angle_step = dxchange::rotation_step,
          .assumes_half_turn = true,
          .holds_counts = true,
          .pixel_size = {dxchange::pixel_size, "um"},
          .energy = {dxchange::energy, "kev"},
          .distance = {dxchange::distance, "mm"}};
}

Hdf5Contents nxtomo_contents(const hdf5::Reader& file, const std::string& entry) {
  const std::string detector = entry + "/instrument/detector/";
  const auto either = [&](const std::string& first, const std::string& second) {
    return file.has(first) ? first : second;
  };
  return {.format = "NXtomo HDF5",
          .entry = entry,
          .projections = detector + "data",
          // Alignment frames are projections in `image_key`.
          .keys = either(detector + "image_key_control", detector + "image_key"),
          .angles = entry + "/sample/rotation_angle",
          .pixel_size = {detector + "x_pixel_size"},
          .row_pitch = detector + "y_pixel_size",
          .energy = {either(entry + "/instrument/beam/incident_energy", entry + "/beam/incident_energy"), "kev"},
          .distance = {detector + "distance"},
          .flips = {detector + "x_flipped", detector + "y_flipped"}};
}

std::string from_root(const std::string& path) { return path.starts_with('/') ? path : '/' + path; }

Hdf5Contents by_convention(const hdf5::Reader& file, const ScanOptions& options) {
  const DataSetNames& names = options.data_sets;
  if (!names.entry.empty()) {
    const std::string entry = from_root(names.entry.substr(0, names.entry.find_last_not_of('/') + 1));
    if (!file.has(entry)) {
      reject("{} has no entry {}; its NXtomo entries are: {}", options.input.string(), entry,
             fmt::join(nxtomo_entries(file), ", "));
    }
    return nxtomo_contents(file, entry);
  }
  if (file.has(dxchange::data)) return dxchange_contents();
  Names entries = nxtomo_entries(file);
  if (!names.projections.empty()) {
    std::erase_if(entries,
                  [&](const std::string& entry) { return !from_root(names.projections).starts_with(entry + '/'); });
  }
  if (entries.size() > 1) {
    reject("{} holds {} NXtomo entries; choose with --entry: {}", options.input.string(), entries.size(),
           fmt::join(entries, ", "));
  }
  return entries.empty() ? Hdf5Contents{} : nxtomo_contents(file, entries.front());
}

}  // namespace

Hdf5Contents contents_of(const hdf5::Reader& file, const ScanOptions& options) {
  Hdf5Contents contents = by_convention(file, options);
  const DataSetNames& names = options.data_sets;
  if (!names.projections.empty()) contents.projections = from_root(names.projections);
  if (!names.angles.empty()) contents.angles = from_root(names.angles);
  if (!names.keys.empty()) contents.keys = from_root(names.keys);
  if (!names.flats.empty()) contents.flats = {.frames = from_root(names.flats), .is_named = true};
  if (!names.darks.empty()) contents.darks = {.frames = from_root(names.darks), .is_named = true};
  if (!contents.projections.empty()) return contents;
  Names stacks = search(file, 4, [&](const std::string& path) { return file.rank(path) == 3; });
  stacks.resize(std::min<std::size_t>(stacks.size(), 6));
  reject(
      "{} is HDF5 but not a DXchange or NXtomo scan: it has no {}. Name its data sets with --h5-data, --h5-angles, and "
      "--h5-keys or --h5-flats{}{}",
      options.input.string(), dxchange::data, stacks.empty() ? "" : "; 3-D ones include ", fmt::join(stacks, ", "));
}

Hdf5Contents field_contents_of(const hdf5::Reader& file, const ScanOptions& options) {
  if (file.has(dxchange::data)) return dxchange_contents();
  const Names entries = nxtomo_entries(file);
  const std::string& named = options.data_sets.entry;
  if (entries.size() == 1) return nxtomo_contents(file, entries.front());
  if (std::ranges::count(entries, from_root(named)) > 0) return nxtomo_contents(file, from_root(named));
  Hdf5Contents contents = dxchange_contents();
  // Diamond keeps flats and darks in files that are laid out as the scan's is.
  if (!options.data_sets.projections.empty()) contents.projections = options.data_sets.projections;
  if (file.has(options.data_sets.keys)) contents.keys = options.data_sets.keys;
  return contents;
}

}  // namespace raymill
