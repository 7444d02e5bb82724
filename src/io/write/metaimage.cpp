// Volumes and projections as MetaImage: one .mha file, or a .mhd header beside a .raw file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/words.hpp"
#include "io/write/single_file.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

std::string_view element_type(DataType type) {
  if (type == DataType::uint8) return "MET_UCHAR";
  if (type == DataType::uint16) return "MET_USHORT";
  if (type != DataType::float32) reject_type("MetaImage", type);
  return "MET_FLOAT";
}

Grid centred_grid(const VolumeInfo& info) {
  const auto [slice, row, column] = info.voxel_size.value_or(std::array{1.0, 1.0, 1.0});
  Grid grid{.size = {info.shape[2], info.shape[0], info.shape[1]},
            .steps = {Vector3{column, 0, 0}, Vector3{0, slice, 0}, Vector3{0, 0, row}}};
  const auto back = [&](int axis) { return static_cast<double>(1 - grid.size[axis]) / 2; };
  grid.origin = grid.voxel(back(0), back(1), back(2));
  return grid;
}

/// ITK reads lines of limited length and trims them, so the JSON is cut into quoted parts.
std::string own_keys(const VolumeInfo& info) {
  constexpr std::size_t part = 400;
  std::string keys;
  if (!info.unit.empty()) keys += fmt::format("RaymillUnits = {}\n", info.unit);
  if (info.range) keys += fmt::format("RaymillRange = {} {}\n", info.range->low, info.range->high);
  keys += fmt::format("RaymillFirstSlice = {}\n", info.first_slice);
  const std::string provenance = provenance_json(info);
  for (std::size_t at = 0; at < provenance.size(); at += part) {
    keys += fmt::format("RaymillProvenance{} = '{}'\n", at / part, provenance.substr(at, part));
  }
  return keys;
}

std::string header_of(const VolumeInfo& info, std::string_view data_file) {
  const Grid grid = info.grid.value_or(centred_grid(info));
  return fmt::format(
      "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = False\n"
      "TransformMatrix = {}\nOffset = {}\nElementSpacing = {} {} {}\n{}DimSize = {}\nElementType = {}\n"
      "ElementDataFile = {}\n",
      fmt::join(directions_of(grid), " "), fmt::join(origin_of(grid), " "), length(grid.steps[0]),
      length(grid.steps[1]), length(grid.steps[2]), own_keys(info), fmt::join(grid.size, " "), element_type(info.type),
      data_file);
}

bool has_raw_file(const std::filesystem::path& path) { return lower_case(path.extension()) == ".mhd"; }

std::string raw_name(const std::filesystem::path& path) { return path.stem().string() + ".raw"; }

Destination destination_of(const std::filesystem::path& path, const VolumeInfo& info) {
  element_type(info.type);
  Destination destination = file_destination(path, single_file_bytes(info));
  if (!has_raw_file(path)) return destination;
  if (raw_name(path).find_first_of("%\r\n") != std::string::npos) {
    reject("a .mhd header cannot name a file with % or a line break in it, as in {}; rename it or write .mha",
           path.string());
  }
  destination.files.push_back(raw_name(path));
  return destination;
}

template <bool rows_first>
FileLayout lay_out(const Staging& staging, const VolumeInfo& info) {
  const bool is_split = has_raw_file(staging.file());
  std::string data_file = is_split ? raw_name(staging.file()) : "LOCAL";
  // ITK would take the one for a keyword, and skip the others.
  if (data_file.starts_with("LIST") || data_file.find_first_of(" \t=:") == 0) data_file.insert(0, "./");
  const std::string header = header_of(info, data_file);
  write_file(staging.file(), header);
  return {.offset = is_split ? 0 : std::ssize(header), .file = is_split ? 1 : 0, .rows_first = rows_first};
}

}  // namespace

const VolumeFormat metaimage_volume{destination_of, create_single_file<lay_out<true>>};

std::unique_ptr<Sink> create_metaimage_stack(const std::filesystem::path& path, const StackInfo& stack,
                                             bool overwrite) {
  checked_bytes(stack.shape, stack.type, "the stack of projections");
  const Grid grid{.size = {stack.shape[2], stack.shape[1], stack.shape[0]},
                  .origin = {stack.origin[0], stack.origin[1], 0},
                  .steps = {Vector3{stack.pitch[0], 0, 0}, Vector3{0, stack.pitch[1], 0}, Vector3{0, 0, 1}}};
  const VolumeInfo info{.shape = stack.shape, .type = stack.type, .grid = grid, .provenance = stack.provenance};
  return create_single_file<lay_out<false>>(destination_of(path, info), info, overwrite);
}

}  // namespace raymill
