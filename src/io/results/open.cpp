#include <cmath>

#include "io/dxchange_paths.hpp"
#include "io/frames/frames.hpp"
#include "io/hdf5/browse.hpp"
#include "io/hdf5/reader.hpp"
#include "io/raw_array.hpp"
#include "io/read/formats.hpp"
#include "io/read/images/images.hpp"
#include "io/read/images/tiff_file.hpp"
#include "io/read/orient.hpp"
#include "io/read/settings.hpp"
#include "io/results/json.hpp"
#include "io/results/results.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Metadata that makes no sense is left out, since the values can be shown without it.
VolumeMetadata metadata_from(std::string unit, const std::function<std::vector<double>(const char*)>& numbers) {
  const auto are_positive = [](double size) { return size > 0 && std::isfinite(size); };
  VolumeMetadata metadata{.unit = std::move(unit)};
  if (const auto size = numbers("voxel_size_mm"); size.size() == 3 && std::ranges::all_of(size, are_positive)) {
    metadata.voxel_size = {size[0], size[1], size[2]};
  }
  if (const auto range = numbers("range"); range.size() == 2) metadata.range = {range[0], range[1]};
  if (const auto first = numbers("first_slice"); first.size() == 1 && std::abs(first[0]) < 1e12) {
    metadata.first_slice = Index(first[0]);
  }
  return metadata;
}

VolumeMetadata metadata_in(const fs::path& file, std::string_view text) {
  Json json = json_in(text, file);
  if (json.contains("raymill")) json = Json(json["raymill"]);
  if (!json.contains("units") || !json["units"].is_string()) return {};
  return metadata_from(json["units"], [&](const char* key) {
    std::vector<double> numbers;
    for (const Json& item : json[key]) numbers.push_back(item.is_number() ? item.get<double>() : NAN);
    return numbers;
  });
}

/// The rest of the line that starts with `key`.
std::string_view value_after(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(fmt::format("\n{}", key));
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + 1 + key.size());
  return text.substr(0, text.find('\n'));
}

std::string without_edf_escapes(std::string_view value) {
  constexpr std::string_view spelling = "():\\";
  constexpr std::string_view special = "{};\\";
  std::string text(value.substr(0, value.find(';')));
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; ++at) {
    if (const std::size_t which = spelling.find(text[at + 1]); which != std::string_view::npos) {
      text.replace(at, 2, 1, special[which]);
    }
  }
  return text;
}

/// Empty if the file is absent.
std::string header_of(const fs::path& path, const FileCheck& check) {
  if (std::error_code absent; !fs::exists(path, absent)) return {};
  check(path);
  return File::open(path).head(limits::header_bytes);
}

Settings settings_in(const std::string& header, const fs::path& path) {
  Settings settings(path.string());
  for (const std::string& line : split(header.substr(0, header.find("\nElementDataFile")), "\r\n")) settings.add(line);
  return settings;
}

VolumeMetadata metaimage_metadata(const Settings& header) {
  if (!header.has("RaymillUnits")) return {};
  VolumeMetadata metadata{.unit = header.text("RaymillUnits"), .first_slice = header.count("RaymillFirstSlice", 0)};
  if (header.has("RaymillRange")) {
    const std::vector<double> range = header.numbers("RaymillRange", 2);
    metadata.range = {range[0], range[1]};
  }
  return metadata;
}

VolumeMetadata tiff_metadata(const fs::path& path) {
  const File file = File::open(path);
  const Tiff tiff(file, "rm");
  const char* description = tiff.tag<char*>(TIFFTAG_IMAGEDESCRIPTION);
  if (description == nullptr) return {};
  return metadata_in(path, *description == '{' ? description : value_after(description, "raymill="));
}

bool is_metaimage(const fs::path& path) { return is_one_of(extension_of(path), {".mha", ".mhd"}); }

StoredResult open_vol(const fs::path& path, const FileCheck& check) {
  const fs::path info_path = path.native() + ".info";
  const Settings info = settings_in(header_of(info_path, check), info_path);
  const RawLayout layout{.shape = {info.count("NUM_Z"), info.count("NUM_Y"), info.count("NUM_X")},
                         .big_endian = info.word("BYTEORDER") == "highbytefirst"};
  checked_bytes(layout.shape, layout.type, path.string());
  StoredResult result{.source = raw_source(File::open(path), layout), .layout = "PyHST .vol"};
  if (const double size = info.number_or("voxelSize", 0) / 1e3; size > 0)
    result.metadata.voxel_size = {size, size, size};
  return result;
}

/// raymill's own MetaImage has RTK's axes, in which slices are the rows of the stored array.
StoredResult open_stack(const Paths& files, const ScanOptions& input, const std::string& unit) {
  StoredArray array = open_field_files(files, Field::flats, input);
  if (is_metaimage(files.front()) && !unit.empty()) array = as_projections(array, Order::sinograms);
  StoredResult result{.source = array.source, .layout = array.layout, .files = array.files};
  if (array.has_spacing && array.grid && unit != "1/pixel") {
    const auto& [column, row, slice] = array.grid->steps;
    result.metadata.voxel_size = {length(slice), length(row), length(column)};
  }
  return result;
}

StoredResult open_values(const Paths& files, const ScanOptions& input, const std::string& unit,
                         const FileCheck& check) {
  const fs::path& first = files.front();
  if (extension_of(first) == ".csv") return read_shift_table(first);
  if (extension_of(first) == ".vol" && !input.raw.frame) return open_vol(first, check);
  if (extension_of(first) == ".zarr") return open_zarr(first, check);
  if (!hdf5::is_hdf5(first)) return open_stack(files, input, unit);
  const FrameStack stack = open_hdf5_frames(first, input.data_sets.projections);
  return {.source = stack.source, .layout = "HDF5", .files = stack.files};
}

fs::path without_last_slash(const fs::path& path) { return path.has_filename() ? path : path.parent_path(); }

}  // namespace

bool has_result_format(const fs::path& path) {
  return is_one_of(extension_of(without_last_slash(path)), {".csv", ".vol", ".zarr"});
}

Paths result_files(const fs::path& path) {
  fs::path place = without_last_slash(path);
  if (std::error_code absent; !fs::exists(place, absent)) {
    std::string name = place.filename();
    std::ranges::replace(name, '#', '?');
    place.replace_filename(name);
  }
  if (has_result_format(place) || !names_many(place)) return {place};
  Paths images = list(place).files;
  std::erase_if(images, [](const fs::path& file) { return !is_image(file); });
  return images.empty() ? images : in_frame_order(series_among(images).front());
}

VolumeMetadata read_metadata(const fs::path& file, const std::string& data_set, const FileCheck& check) {
  check(file);
  const std::string extension = extension_of(file);
  if (extension == ".npy") return metadata_in(file, header_of(file.native() + ".json", check));
  if (extension == ".zarr") return metadata_in(file, header_of(file / ".zattrs", check));
  if (extension == ".vol")
    return metadata_in(file, value_after(header_of(file.native() + ".info", check), "raymill ="));
  if (extension == ".edf")
    return metadata_in(file, without_edf_escapes(value_after(header_of(file, check), "raymill =")));
  if (is_one_of(extension, {".tif", ".tiff"})) return tiff_metadata(file);
  if (is_metaimage(file)) return metaimage_metadata(settings_in(header_of(file, check), file));
  if (!hdf5::is_hdf5(file)) return {};
  const std::string object = data_set.empty() ? dxchange::data : data_set;
  return metadata_from(hdf5::Reader(file).keyword(object, "units"),
                       [&](const char* key) { return hdf5::attribute_numbers(file, object, key); });
}

StoredResult open_result(const ScanOptions& input, const FileCheck& check) {
  const Paths files = result_files(input.input);
  if (files.empty()) reject("{} holds no images", input.input.string());
  std::ranges::for_each(files, check);
  VolumeMetadata metadata = read_metadata(files.front(), input.data_sets.projections, check);
  StoredResult result = open_values(files, input, metadata.unit, check);
  std::ranges::for_each(result.files, check);
  if (!metadata.voxel_size) metadata.voxel_size = result.metadata.voxel_size;
  if (const auto size = input.pixel_size) metadata.voxel_size = {*size, *size, *size};
  result.metadata = metadata;
  if (metadata.unit.starts_with("layers: dy, dx") && result.source->shape()[0] == 6) {
    result.layers = {"dy", "dx", "confidence", "flag", "magnitude", "angle"};
  }
  return result;
}

}  // namespace raymill
