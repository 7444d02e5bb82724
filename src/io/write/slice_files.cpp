#include "io/write/slice_files.hpp"

#include <fmt/core.h>

#include <fstream>

#include "core/view.hpp"
#include "io/raw_array.hpp"

namespace raymill {
namespace {

/// Someone's renamed copy of a slice is not one, nor is another program's file with a name like ours.
bool is_our_slice(const std::filesystem::path& path, const SliceNames& names) {
  const std::string name = path.filename();
  if (!name.starts_with(names.prefix) || !name.ends_with(names.suffix)) return false;
  if (name.find_first_not_of("0123456789", names.prefix.size()) != name.size() - names.suffix.size()) return false;
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(path, unreachable)) return false;
  std::string start(512, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return names.is_ours(start);
}

/// Each write opens its own files, so threads share nothing and any number of slices may be under way.
class SliceFiles final : public VolumeSink {
 public:
  SliceFiles(Destination destination, const VolumeInfo& info, bool overwrite, std::string header)
      : VolumeSink(std::move(destination), info, overwrite),
        header_(std::move(header)),
        layout_{{1, info.shape[1], info.shape[2]}, info.type, std::ssize(header_)} {}

  void require_files(const Range& slices) const override {
    for (Index slice = slices.begin; slice < slices.end; ++slice)
      raw_source(File::open(staging().file(slice)), layout_);
  }

  void read(const Box& box, const Array& into) const override {
    for (const Box& part : tiles_of(box, layout_.shape)) {
      read_raw(File::open(staging().file(part[0].begin)), layout_, {Range{0, 1}, part[1], part[2]},
               crop(into, relative_to(part, box)));
    }
  }

 private:
  void put(const Box& box, const ConstArray& from) override {
    for (const Box& part : tiles_of(box, layout_.shape)) {
      File file = File::create(staging().file(part[0].begin));
      if (part[1].begin == 0 && part[2].begin == 0) file.write(0, header_);
      write_raw(file, layout_, {Range{0, 1}, part[1], part[2]}, crop(from, relative_to(part, box)));
      file.close();
    }
  }

  std::string header_;
  RawLayout layout_;
};

}  // namespace

Destination with_slices(Destination destination, const VolumeInfo& info, const SliceNames& names, Index header_bytes) {
  const auto [slices, rows, columns] = info.shape;
  destination.bytes = slices * round_up(header_bytes + rows * columns * bytes_of(info.type), page_bytes);
  destination.files.clear();
  for (Index slice = info.first_slice; slice < info.first_slice + slices; ++slice) {
    destination.files.push_back(fmt::format("{}{:0{}}{}", names.prefix, slice, names.digits, names.suffix));
  }
  destination.is_leftover = [names](const std::filesystem::path& path) { return is_our_slice(path, names); };
  return destination;
}

std::unique_ptr<VolumeSink> create_slices(Destination destination, const VolumeInfo& info, bool overwrite,
                                          std::string header) {
  return std::make_unique<SliceFiles>(std::move(destination), info, overwrite, std::move(header));
}

}  // namespace raymill
