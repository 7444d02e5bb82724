// A volume as OME-Zarr 0.4, with a pyramid of coarser levels.
//
// Each level is cut into bands: two slices of some whole rows. The thread that completes a band halves it into the next
// level. If other boxes brought part of it, it is read back from the files, so nothing waits in memory.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "core/view.hpp"
#include "io/cells.hpp"
#include "io/words.hpp"
#include "io/write/halve.hpp"
#include "io/write/volume_formats.hpp"
#include "io/write/zarr_array.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

constexpr Index coarsest_length = 128;
constexpr Index best_band_bytes = Index{4} << 20;  // The engine's pieces are no smaller.

/// The destination's files are these two, and then a folder for each level.
constexpr Index attributes_file = 0;
constexpr Index group_file = 1;
constexpr Index first_level_file = 2;

std::vector<Shape> level_shapes(const Shape& finest) {
  std::vector shapes{finest};
  while (std::ranges::max(shapes.back()) > coarsest_length) shapes.push_back(halved(shapes.back()));
  return shapes;
}

/// The centre of the first voxel, measured along the volume's own axes.
std::array<double, 3> first_centre(const VolumeInfo& info, double slice_step) {
  if (!info.grid) return {static_cast<double>(info.first_slice) * slice_step, 0, 0};
  const auto along = [grid = *info.grid](int axis) { return dot(grid.origin, normalised(grid.steps.at(axis))); };
  return {along(1), along(2), along(0)};
}

std::string attributes_of(const VolumeInfo& info) {
  std::array<double, 3> scale = info.voxel_size.value_or(std::array{1.0, 1.0, 1.0});
  std::array<double, 3> centre = first_centre(info, scale[0]);
  std::vector<std::string> levels;
  for (const Shape& shape : level_shapes(info.shape)) {
    levels.push_back(fmt::format(R"({{"path":"{}","coordinateTransformations":[{{"type":"scale","scale":[{}]}},)"
                                 R"({{"type":"translation","translation":[{}]}}]}})",
                                 levels.size(), fmt::join(scale, ","), fmt::join(centre, ",")));
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] == 1) continue;
      centre[axis] += scale[axis] / 2;
      scale[axis] *= 2;
    }
  }
  return fmt::format(R"({{"multiscales":[{{"version":"0.4","name":"volume","type":"mean",)"
                     R"("metadata":{{"description":"Each level has the means of 2 x 2 x 2 voxels"}},"axes":[)"
                     R"({{"name":"z",{0}}},{{"name":"y",{0}}},{{"name":"x",{0}}}],"datasets":[{1}]}}],"raymill":{2}}})",
                     info.voxel_size ? R"("type":"space","unit":"millimeter")" : R"("type":"space")",
                     fmt::join(levels, ","), metadata_json(info, info.shape));
}

bool is_level(const fs::path& path) {
  std::error_code unreachable;
  return path.filename().string().find_first_not_of("0123456789") == std::string::npos &&
         fs::exists(path / ".zarray", unreachable);
}

/// Readers would take these from an earlier store before the files that we write.
bool is_other_header(const fs::path& path) {
  return is_one_of(path.filename().string(), {".zarray", ".zmetadata", "zarr.json"});
}

Destination destination_of(const fs::path& path, const VolumeInfo& info) {
  Destination destination = folder_destination(path, std::ssize(info.provenance) + 4 * page_bytes);
  destination.files = {".zattrs", ".zgroup"};
  for (const Shape& shape : level_shapes(info.shape)) {
    destination.files.push_back(std::to_string(std::ssize(destination.files) - first_level_file));
    const Index row_bytes = round_up(shape[2], ZarrArray::chunk_for(shape)[2]) * bytes_of(info.type);
    destination.bytes += shape[0] * round_up(shape[1] * row_bytes, page_bytes);
  }
  destination.is_leftover = [](const fs::path& entry) { return is_level(entry) || is_other_header(entry); };
  return destination;
}

Shape band_of(const Shape& shape, DataType type) {
  const std::uint64_t rows = best_band_bytes / (2 * shape[2] * bytes_of(type));
  return {2, std::clamp<Index>(static_cast<Index>(std::bit_floor(rows)), 2, 256), shape[2]};
}

class Level {
 public:
  Level(const fs::path& folder, const Shape& shape, DataType type)
      : array(folder, shape, type),
        band(band_of(shape, type)),
        bands_across_(ceil_div(shape[1], band[1])),
        written_(ceil_div(shape[0], band[0]) * bands_across_) {}

  /// Counts a written part of one band, and returns the band if that completes it.
  std::optional<Box> complete(const Box& part) {
    const Box all = intersect(cell_around(part, band), whole(array.shape()));
    const Index written = written_[part[0].begin / band[0] * bands_across_ + part[1].begin / band[1]] += count_of(part);
    return written == count_of(all) ? std::optional(all) : std::nullopt;
  }

  /// The slices of the next level that come from these alone.
  [[nodiscard]] Range halves_of(const Range& slices) const {
    const Index begin = ceil_div(slices.begin, 2);
    return {begin, std::max(begin, slices.end == array.shape()[0] ? ceil_div(slices.end, 2) : slices.end / 2)};
  }

  ZarrArray array;
  Shape band;

 private:
  Index bands_across_;
  std::vector<std::atomic<Index>> written_;
};

struct Scratch {
  Scratch(DataType type, const Shape& shape)
      : bytes(std::make_unique_for_overwrite<std::byte[]>(count_of(shape) * bytes_of(type))),
        array{bytes.get(), type, shape} {}

  std::unique_ptr<std::byte[]> bytes;
  Array array;
};

class ZarrSink final : public VolumeSink {
 public:
  ZarrSink(Destination destination, const VolumeInfo& info, bool overwrite)
      : VolumeSink(std::move(destination), info, overwrite) {
    write_file(staging().file(attributes_file), attributes_of(info));
    write_file(staging().file(group_file), R"({"zarr_format":2})");
    for (const Shape& shape : level_shapes(info.shape)) {
      levels_.emplace_back(staging().file(first_level_file + std::ssize(levels_)), shape, info.type);
    }
  }

  /// A writing thread needs less than two of these, which is what the engine sets aside for it.
  [[nodiscard]] Shape unit() const override { return shape_of(intersect(whole(levels_[0].band), whole(shape()))); }

  void require_files(const Range& slices) const override {
    Range own = slices;
    for (const Level& level : levels_) {
      if (own.size() > 0) level.array.require_chunks(own);
      own = level.halves_of(own);
    }
  }

  void read(const Box& box, const Array& into) const override { levels_[0].array.read(box, into); }

 private:
  void put(const Box& box, const ConstArray& from) override { store_in(0, box, from); }

  /// Whoever wrote the slices has halved all but those whose partner lies outside.
  void take_over(const Range& slices) override {
    Range own = slices;
    for (std::size_t number = 0; number + 1 < levels_.size(); ++number) {
      const Range halves = levels_[number].halves_of(own);
      Box lone = whole(levels_[number].array.shape());
      for (const Range& outside : {Range{0, 2 * halves.begin}, Range{2 * halves.end, own.end}}) {
        lone[0] = intersect(own, outside);
        if (lone[0].size() > 0) halve_completed(number, lone, nullptr);
      }
      own = halves;
    }
  }

  // NOLINTBEGIN(misc-no-recursion): once for each level.
  void store_in(std::size_t number, const Box& box, const ConstArray& from) {
    levels_[number].array.write(box, from);
    if (number + 1 < levels_.size()) halve_completed(number, box, &from);
  }

  /// Counts `box` as written. `values` are its own, if they are at hand.
  void halve_completed(std::size_t number, const Box& box, const ConstArray* values) {
    Level& level = levels_[number];
    for (const Box& part : tiles_of(box, level.band)) {
      const std::optional<Box> band = level.complete(part);
      if (!band) continue;
      const Scratch coarse(type(), halved(shape_of(*band)));
      if (values != nullptr && part == *band) {
        halve(crop(*values, relative_to(part, box)), coarse.array);
      } else {
        const Scratch fine(type(), shape_of(*band));
        level.array.read(*band, fine.array);
        halve(fine.array, coarse.array);
      }
      Box next{};
      std::ranges::transform(*band, next.begin(),
                             [](Range range) { return Range{range.begin / 2, ceil_div(range.end, 2)}; });
      store_in(number + 1, next, coarse.array);
    }
  }
  // NOLINTEND(misc-no-recursion)

  std::vector<Level> levels_;
};

std::unique_ptr<VolumeSink> create(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<ZarrSink>(std::move(destination), info, overwrite);
}

}  // namespace

const VolumeFormat zarr_volume{destination_of, create};

}  // namespace raymill
