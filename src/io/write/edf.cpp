// A volume as ESRF's EDF: the frames of one file, or numbered files.
#include <fmt/core.h>

#include "io/write/single_file.hpp"
#include "io/write/slice_files.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

constexpr std::string_view our_mark = "\nprogram = raymill volume ;\n";
constexpr Index header_block = 1024;

std::string_view data_type(DataType type) {
  if (type == DataType::uint8) return "UnsignedByte";
  if (type == DataType::uint16) return "UnsignedShort";
  if (type != DataType::float32) reject_type("EDF", type);
  return "FloatValue";
}

/// Braces and semicolons would end a header or a value, so EDF spells them with a backslash.
std::string escaped(std::string_view text) {
  constexpr std::string_view special = "{};\\";
  constexpr std::string_view spelling = "():\\";
  std::string result;
  for (const char letter : text) {
    const std::size_t at = special.find(letter);
    if (at != std::string_view::npos) result += '\\';
    result += at == std::string_view::npos ? letter : spelling[at];
  }
  return result;
}

Index frame_bytes(const VolumeInfo& info) { return info.shape[1] * info.shape[2] * bytes_of(info.type); }

std::string common_keys(const VolumeInfo& info) {
  std::string keys =
      fmt::format("ByteOrder = LowByteFirst ;\nDataType = {} ;\nDim_1 = {} ;\nDim_2 = {} ;\nSize = {} ;{}",
                  data_type(info.type), info.shape[2], info.shape[1], frame_bytes(info), our_mark);
  if (info.voxel_size) {
    const auto [slice, row, column] = *info.voxel_size;
    keys += fmt::format("PSize_1 = {:.12g} ;\nPSize_2 = {:.12g} ;\nPSize_3 = {:.12g} ;\n", column / 1e3, row / 1e3,
                        slice / 1e3);
  }
  return keys + fmt::format("units = {} ;\nraymill = {} ;\n", escaped(info.unit), escaped(metadata_value(info)));
}

/// Of one length for any frame.
std::string header_of(const std::string& keys, Index frame) {
  constexpr Index most_besides_keys = 128;
  std::string header = fmt::format("{{\nHeaderID = EH:{0:06}:000000:000000 ;\nImage = {0} ;\n{1}", frame + 1, keys);
  header.resize(round_up(std::ssize(keys) + most_besides_keys, header_block) - 2, ' ');
  return header + "}\n";
}

std::string first_header(const VolumeInfo& info) { return header_of(common_keys(info), 0); }

Destination stack_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  return file_destination(path, info.shape[0] * (std::ssize(first_header(info)) + frame_bytes(info)));
}

FileLayout lay_out_stack(const Staging& staging, const VolumeInfo& info) {
  const std::string keys = common_keys(info);
  const Index header_bytes = std::ssize(header_of(keys, 0));
  File file = File::create(staging.file());
  for (Index frame = 0; frame < info.shape[0]; ++frame) {
    file.write(frame * (header_bytes + frame_bytes(info)), header_of(keys, frame));
  }
  file.close();
  return {.offset = header_bytes, .gap = header_bytes};
}

bool is_our_edf(std::string_view start) { return start.starts_with('{') && start.find(our_mark) != std::string::npos; }

Destination slices_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  const std::string stem = path.stem();
  const std::string prefix = stem.substr(0, stem.find_last_not_of('#') + 1);
  const SliceNames names{prefix, std::ssize(stem) - std::ssize(prefix), path.extension(), is_our_edf};
  return with_slices(file_destination(path, 0), info, names, std::ssize(first_header(info)));
}

std::unique_ptr<VolumeSink> create_edf_slices(Destination destination, const VolumeInfo& info, bool overwrite) {
  return create_slices(std::move(destination), info, overwrite, first_header(info));
}

}  // namespace

const VolumeFormat edf_stack{stack_destination, create_single_file<lay_out_stack>};
const VolumeFormat edf_slices{slices_destination, create_edf_slices};

}  // namespace raymill
