#include "jobs/browse.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "core/text.hpp"
#include "core/view.hpp"
#include "io/hdf5/browse.hpp"
#include "io/results/results.hpp"
#include "raymill/error.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

void follow(const fs::path& file, const FileCheck& check, std::set<fs::path>& seen) {
  check(file);
  std::error_code unreachable;
  if (!fs::is_regular_file(file, unreachable) || !seen.insert(fs::canonical(file, unreachable)).second) return;
  hdf5::visit_linked_files(file, [&](const fs::path& next) { follow(next, check, seen); });
}

}  // namespace

FileCheck with_links(const FileCheck& check) {
  return [check, seen = std::make_shared<std::set<fs::path>>()](const fs::path& file) { follow(file, check, *seen); };
}

ArrayReader float_reader(const std::shared_ptr<const Source>& source, double scale, double offset) {
  const auto read = [=](const Box& box, const Array& into) {
    if (source->type() == DataType::float32 && scale == 1 && offset == 0) return source->read(box, into);
    with_type(source->type(), [&]<class Stored>(Stored) {
      const auto stored = std::make_unique_for_overwrite<Stored[]>(count_of(box));
      source->read(box, {stored.get(), source->type(), shape_of(box)});
      const View3<float> values = view_as<float>(into);
      const Stored* next = stored.get();
      for (Index frame = 0; frame < into.shape[0]; ++frame) {
        for (Index row = 0; row < into.shape[1]; ++row, next += into.shape[2]) {
          std::transform(next, next + into.shape[2], &values(frame, row, 0),
                         [&](Stored value) { return float(offset + scale * double(value)); });
        }
      }
    });
  };
  return {.shape = source->shape(), .unit = source->unit(), .read = read};
}

bool is_result(const ScanOptions& input, const FileCheck& check) {
  if (has_result_format(input.input)) return true;
  const FileCheck check_links = with_links(check);
  Paths files;
  try {
    files = result_files(input.input);
  } catch (const InputError&) {
    return false;  // A scan's folder has rules of its own.
  }
  if (files.empty()) return false;
  const VolumeMetadata metadata = read_metadata(files.front(), input.data_sets.projections, check_links);
  const std::string& unit = metadata.unit;
  return unit.starts_with("1/") || unit.starts_with("layers:") || unit == "as the frames";
}

StoredVolume open_volume(const ScanOptions& input, const FileCheck& check) {
  // A Zarr store keeps its check, for any thread.
  const StoredResult result = open_result(input, has_result_format(input.input) ? check : with_links(check));
  const VolumeMetadata& metadata = result.metadata;
  const DataType type = result.source->type();
  const Shape shape = result.source->shape();
  StoredVolume volume{.values = float_reader(result.source),
                      .voxel_size = metadata.voxel_size,
                      .unit = result.layers.empty() ? metadata.unit : "",
                      .first_slice = metadata.first_slice,
                      .layers = result.layers,
                      .facts = {{"shape", fmt::format("{} {}", shape_text(shape), name_of(type))},
                                {"size", bytes_text(count_of(shape) * bytes_of(type))},
                                {"layout", result.layout}}};
  if (metadata.range && (type == DataType::uint8 || type == DataType::uint16)) {
    const auto [low, high] = *metadata.range;
    volume.values = float_reader(result.source, (high - low) / (std::ldexp(1, 8 * int(bytes_of(type))) - 1), low);
    volume.facts.push_back({"range", fmt::format("{:.5g} to {:.5g}", low, high)});
  }
  if (metadata.voxel_size) {
    const auto [slice, row, column] = *metadata.voxel_size;
    volume.facts.push_back({"voxel", fmt::format("{:.4g} x {:.4g} x {:.4g} um", 1e3 * slice, 1e3 * row, 1e3 * column)});
  }
  return volume;
}

}  // namespace raymill
