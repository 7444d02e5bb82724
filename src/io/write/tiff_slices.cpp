// A volume as a folder of TIFF files, one a slice.
#include <fmt/core.h>

#include <fstream>

#include "core/view.hpp"
#include "io/raw_array.hpp"
#include "io/write/counting_sink.hpp"
#include "io/write/staging.hpp"
#include "io/write/tiff_header.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

constexpr std::string_view prefix = "slice_";
constexpr std::string_view suffix = ".tif";

std::string slice_header(const VolumeInfo& info) {
  TiffImage image{info.shape[1], info.shape[2], info.type};
  if (info.voxel_size) image.pixel_size = {(*info.voxel_size)[1], (*info.voxel_size)[2]};
  image.description = metadata_json(info, std::span(info.shape).last(2));
  return tiff_header(image);
}

/// Someone's renamed copy of a slice is not one, nor is another program's file with a name like ours.
bool is_our_slice(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return false;
  if (name.find_first_not_of("0123456789", prefix.size()) != name.size() - suffix.size()) return false;
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(path, unreachable)) return false;
  std::string start(64, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return is_our_tiff(start);
}

Destination destination_of(const std::filesystem::path& path, const VolumeInfo& info) {
  const auto [slices, rows, columns] = info.shape;
  const Index slice_bytes = round_up(std::ssize(slice_header(info)) + rows * columns * bytes_of(info.type), page_bytes);
  Destination destination = folder_destination(path, slices * slice_bytes);
  for (Index slice = 0; slice < slices; ++slice) {
    destination.files.push_back(fmt::format("{}{:05}{}", prefix, info.first_slice + slice, suffix));
  }
  destination.is_leftover = is_our_slice;
  return destination;
}

/// Each write opens its own files, so threads share nothing and any number of slices may be under way.
class TiffSlices final : public CountingSink {
 public:
  TiffSlices(Destination destination, const VolumeInfo& info, bool overwrite)
      : CountingSink(info.shape, info.type), header_(slice_header(info)), staging_(std::move(destination), overwrite) {}

  void finish() override {
    require_whole();
    staging_.publish();
  }

 private:
  void store(const Box& box, const ConstArray& from) override {
    const RawLayout layout{{1, shape()[1], shape()[2]}, type(), std::ssize(header_)};
    for (const Box& part : tiles_of(box, layout.shape)) {
      File file = File::create(staging_.file(part[0].begin));
      if (part[1].begin == 0 && part[2].begin == 0) file.write(0, header_);
      write_raw(file, layout, {Range{0, 1}, part[1], part[2]}, crop(from, relative_to(part, box)));
      file.close();
    }
  }

  std::string header_;
  Staging staging_;
};

std::unique_ptr<Sink> create(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<TiffSlices>(std::move(destination), info, overwrite);
}

}  // namespace

const VolumeFormat tiff_slices{destination_of, create};

}  // namespace raymill
