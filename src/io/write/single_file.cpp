// Volumes that are one dense array after a header: HDF5 and .npy.
#include "io/dxchange_paths.hpp"
#include "io/hdf5/writer.hpp"
#include "io/npy.hpp"
#include "io/raw_array.hpp"
#include "io/write/counting_sink.hpp"
#include "io/write/staging.hpp"
#include "io/write/volume_formats.hpp"

namespace raymill {
namespace {

/// Writes all but the values, and says where those go.
using LayOut = RawLayout (*)(const Staging&, const VolumeInfo&);

class SingleFileSink final : public CountingSink {
 public:
  SingleFileSink(Destination destination, const VolumeInfo& info, bool overwrite, LayOut lay_out)
      : CountingSink(info.shape, info.type),
        staging_(std::move(destination), overwrite),
        layout_(lay_out(staging_, info)),
        file_(File::create(staging_.file())) {}

  void finish() override {
    require_whole();
    file_.close();
    staging_.publish();
  }

 private:
  void store(const Box& box, const ConstArray& from) override { write_raw(file_, layout_, box, from); }

  Staging staging_;
  RawLayout layout_;
  File file_;
};

template <LayOut lay_out>
std::unique_ptr<Sink> create(Destination destination, const VolumeInfo& info, bool overwrite) {
  return std::make_unique<SingleFileSink>(std::move(destination), info, overwrite, lay_out);
}

Index bytes_needed(const VolumeInfo& info) {
  return count_of(info.shape) * bytes_of(info.type) + std::ssize(info.provenance) + 4 * page_bytes;
}

Destination hdf5_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  return file_destination(path, bytes_needed(info));
}

RawLayout lay_out_hdf5(const Staging& staging, const VolumeInfo& info) {
  hdf5::Writer file(staging.file(), bytes_needed(info));
  const RawLayout layout = file.add_array(dxchange::data, info.shape, info.type);
  file.set_attribute(dxchange::data, "axes", "z:y:x");
  file.set_attribute(dxchange::data, "units", info.unit);
  file.set_attribute(dxchange::data, "first_slice", info.first_slice);
  if (info.voxel_size) file.set_attribute(dxchange::data, "voxel_size_mm", *info.voxel_size);
  if (info.range) file.set_attribute(dxchange::data, "range", std::array{info.range->low, info.range->high});
  file.set_attribute(dxchange::data, "provenance", info.provenance);
  file.close();
  return layout;
}

Destination npy_destination(const std::filesystem::path& path, const VolumeInfo& info) {
  Destination destination = file_destination(path, bytes_needed(info));
  destination.files.push_back(path.filename().string() + ".json");
  return destination;
}

RawLayout lay_out_npy(const Staging& staging, const VolumeInfo& info) {
  const std::string header = npy_header(info.shape, info.type);
  write_file(staging.file(0), header);
  write_file(staging.file(1), metadata_json(info, info.shape) + '\n');
  return {info.shape, info.type, std::ssize(header)};
}

}  // namespace

const VolumeFormat hdf5_volume{hdf5_destination, create<lay_out_hdf5>};
const VolumeFormat npy_volume{npy_destination, create<lay_out_npy>};

}  // namespace raymill
