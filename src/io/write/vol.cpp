// A volume as PyHST's bare .vol file, beside its .vol.info.
#include <fmt/core.h>

#include "io/write/single_file.hpp"
#include "io/write/statistics.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

Destination destination_of(const std::filesystem::path& path, const VolumeInfo& info) {
  if (info.type != DataType::float32) reject_type("a .vol file", info.type);
  Destination destination = file_destination(path, single_file_bytes(info));
  destination.files.push_back(path.filename().string() + ".info");
  return destination;
}

std::string range_keys(std::string_view low, std::string_view high, const ValueRange& range) {
  return fmt::format("{} = {:.9g}\n{} = {:.9g}\n", low, range.low, high, range.high);
}

class VolSink final : public SingleFileSink {
 public:
  VolSink(Destination destination, const VolumeInfo& info, bool overwrite)
      : SingleFileSink(std::move(destination), info, overwrite,
                       [](const Staging&, const VolumeInfo&) { return FileLayout{}; }),
        info_(info),
        statistics_(info.shape) {}

  [[nodiscard]] bool needs_values() const override { return true; }

 private:
  void write_summary() override {
    std::string text = fmt::format("! PyHST_SLAVE VOLUME INFO FILE\nNUM_X = {}\nNUM_Y = {}\nNUM_Z = {}\n", shape()[2],
                                   shape()[1], shape()[0]);
    if (info_.voxel_size) text += fmt::format("voxelSize = {:.12g}\n", 1e3 * (*info_.voxel_size)[2]);
    text += "BYTEORDER = LOWBYTEFIRST\n" + range_keys("ValMin", "ValMax", statistics_.extremes());
    text += range_keys("s1", "s2", statistics_.trimmed(1e-5));
    text += range_keys("S1", "S2", statistics_.trimmed(2e-3));
    text += fmt::format("units = {}\nraymill = {}\n", info_.unit, metadata_value(info_));
    write_file(staging().file(1), text);
  }

  void observe(const Box& box, const ConstArray& from) override { statistics_.add(box, view_as<const float>(from)); }

  VolumeInfo info_;
  Statistics statistics_;
};

std::unique_ptr<VolumeSink> create(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<VolSink>(std::move(destination), info, overwrite);
}

}  // namespace

const VolumeFormat vol_volume{destination_of, create};

}  // namespace raymill
