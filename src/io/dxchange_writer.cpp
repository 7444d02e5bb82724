#include "io/dxchange_writer.hpp"

#include "core/view.hpp"
#include "io/dxchange_paths.hpp"
#include "io/hdf5/writer.hpp"
#include "io/write/counting_sink.hpp"
#include "io/write/staging.hpp"

namespace raymill {
namespace {

class PlainFrames final : public CountingSink {
 public:
  PlainFrames(const File& file, const RawLayout& layout)
      : CountingSink(layout.shape, layout.type), file_(&file), layout_(layout) {}

  void finish() override {}

 private:
  void store(const Box& box, const ConstArray& from) override { write_raw(*file_, layout_, box, from); }

  const File* file_;
  RawLayout layout_;
};

class GzipFrames final : public CountingSink {
 public:
  GzipFrames(hdf5::Writer& writer, const char* path, const Shape& shape, DataType type)
      : CountingSink(shape, type), writer_(&writer), array_(writer.add_gzip_array(path, shape, type)) {}

  [[nodiscard]] Shape unit() const override { return {1, shape()[1], shape()[2]}; }
  void finish() override {}

 private:
  void store(const Box& box, const ConstArray& from) override {
    std::vector<std::byte> frame(count_of(unit()) * bytes_of(type()));
    for (const Box& part : tiles_of(box, unit())) {
      if (shape_of(part) != unit()) fail("internal error: a compressed scan takes whole frames only");
      copy_array(crop(from, relative_to(part, box)), {frame.data(), type(), unit()});
      writer_->write_frame(array_, part[0].begin, frame);
    }
  }

  hdf5::Writer* writer_;
  hid_t array_;
};

class DxchangeSinks final : public ScanSinks {
 public:
  DxchangeSinks(const Destination& destination, const ScanLayout& layout, bool overwrite)
      : staging_(destination, overwrite),
        writer_(staging_.file(), destination.bytes),
        file_(File::create(staging_.file())),
        projections_(add_frames(layout, dxchange::data, layout.shape[0], "theta:y:x")),
        flats_(add_frames(layout, dxchange::flats, layout.flats, "theta_white:y:x")),
        darks_(add_frames(layout, dxchange::darks, layout.darks, "theta_dark:y:x")) {
    writer_.set_attribute(dxchange::data, "provenance", layout.provenance);
    writer_.add_numbers(dxchange::theta, layout.angles);
    writer_.set_attribute(dxchange::theta, "units", "degrees");
    if (layout.pixel_size) {
      writer_.add_numbers(dxchange::pixel_size, std::array{*layout.pixel_size * 1000});
      writer_.set_attribute(dxchange::pixel_size, "units", "microns");
    }
    if (!layout.gzip) writer_.close();
  }

  Sink& projections() override { return *projections_; }
  Sink& flats() override { return *flats_; }
  Sink& darks() override { return *darks_; }

  void finish() override {
    for (const CountingSink* frames : {projections_.get(), flats_.get(), darks_.get()}) frames->require_whole();
    writer_.close();
    file_.close();
    staging_.publish();
  }

 private:
  std::unique_ptr<CountingSink> add_frames(const ScanLayout& layout, const char* path, Index count, const char* axes) {
    const Shape shape{count, layout.shape[1], layout.shape[2]};
    if (count == 0) return std::make_unique<PlainFrames>(file_, RawLayout{shape, layout.type});
    std::unique_ptr<CountingSink> frames;
    if (layout.gzip) {
      frames = std::make_unique<GzipFrames>(writer_, path, shape, layout.type);
    } else {
      frames = std::make_unique<PlainFrames>(file_, writer_.add_array(path, shape, layout.type));
    }
    writer_.set_attribute(path, "axes", axes);
    return frames;
  }

  Staging staging_;
  hdf5::Writer writer_;
  File file_;
  std::unique_ptr<CountingSink> projections_;
  std::unique_ptr<CountingSink> flats_;
  std::unique_ptr<CountingSink> darks_;
};

}  // namespace

std::unique_ptr<ScanSinks> create_dxchange(const std::filesystem::path& path, const ScanLayout& layout,
                                           bool overwrite) {
  const auto [views, rows, columns] = layout.shape;
  checked_bytes(layout.shape, layout.type, "the scan");
  if (std::ssize(layout.angles) != views)
    reject("{} angles were given for {} projections", layout.angles.size(), views);
  if (layout.flats < 0 || layout.darks < 0)
    reject("a scan cannot have {} flats and {} darks", layout.flats, layout.darks);
  const Index frames = views + layout.flats + layout.darks;
  const Index metadata_bytes = 8 * page_bytes + 128 * frames + std::ssize(layout.provenance);
  const Index bytes = checked_bytes({frames, rows, columns}, layout.type, "the scan") + metadata_bytes;
  return std::make_unique<DxchangeSinks>(file_destination(path, bytes), layout, overwrite);
}

}  // namespace raymill
