#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "io/frame_series.hpp"
#include "io/promises.hpp"
#include "io/results/json.hpp"
#include "io/results/results.hpp"
#include "io/write/zarr_array.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

class ZarrSource final : public Source {
 public:
  ZarrSource(fs::path folder, const Shape& shape, const RawLayout& chunk, FileCheck check)
      : folder_(std::move(folder)), shape_(shape), chunk_(chunk), check_(std::move(check)) {}

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return chunk_.type; }

  void read(const Box& box, const Array& into) const override {
    for (const Box& part : tiles_of(box, chunk_.shape)) {
      const fs::path file = zarr_chunk_file(folder_, part, chunk_.shape);
      check_(file);
      read_zarr_chunk(file, chunk_, part, crop(into, relative_to(part, box)));
    }
  }

 private:
  fs::path folder_;
  Shape shape_;
  RawLayout chunk_;
  FileCheck check_;
};

/// A store is written in any order, but one that lacks its last chunk is surely not whole.
void require_last_chunk(const fs::path& folder, const Shape& shape, const RawLayout& chunk, const FileCheck& check) {
  checked_bytes(chunk.shape, chunk.type, folder.string());
  const Box last{Range{shape[0] - 1, shape[0]}, Range{shape[1] - 1, shape[1]}, Range{shape[2] - 1, shape[2]}};
  const fs::path file = zarr_chunk_file(folder, last, chunk.shape);
  check(file);
  require_room({file, chunk}, File::open(file).size());
}

}  // namespace

StoredResult open_zarr(const fs::path& store, const FileCheck& check) {
  const fs::path path = store / "0/.zarray";
  check(path);
  auto header = json_in(File::open(path).head(limits::header_bytes), path);
  const auto is_shape = [&](const char* key) {
    return header[key].is_array() && header[key].size() == 3 &&
           std::ranges::all_of(header[key], [](const auto& length) { return length.is_number_unsigned(); });
  };
  if (header.is_object() && is_shape("shape") && is_shape("chunks") && header["compressor"].is_null() &&
      header["filters"].is_null() && header["order"] == "C" && header["dimension_separator"] == "/") {
    for (const DataType type : {DataType::float32, DataType::float16, DataType::uint16, DataType::uint8}) {
      if (header["dtype"] != zarr_type(type)) continue;
      const auto shape = header["shape"].get<Shape>();
      const RawLayout chunk{header["chunks"].get<Shape>(), type};
      checked_bytes(shape, type, path.string());
      require_stack_within_limits(shape, path.string());
      require_last_chunk(path.parent_path(), shape, chunk, check);
      return {.source = std::make_shared<ZarrSource>(path.parent_path(), shape, chunk, check),
              .layout = "OME-Zarr, chunks of " + shape_text(chunk.shape)};
    }
  }
  reject("{} is not an uncompressed 3-D array as raymill writes them, the only kind of Zarr that it reads",
         path.string());
}

}  // namespace raymill
