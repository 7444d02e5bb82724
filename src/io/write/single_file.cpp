#include "io/write/single_file.hpp"

#include "core/view.hpp"

namespace raymill {

SingleFileSink::SingleFileSink(Destination destination, const VolumeInfo& info, bool overwrite, LayOut lay_out)
    : CountingSink(info.shape, info.type),
      staging_(std::move(destination), overwrite),
      layout_(lay_out(staging_, info)),
      file_(staging_.file(layout_.file),
            layout_.offset + count_of(info.shape) * bytes_of(info.type) + (info.shape[0] - 1) * layout_.gap) {}

Shape SingleFileSink::unit() const {
  // There, one row of neighbouring slices is one stretch of the file.
  return {layout_.rows_first ? std::min<Index>(shape()[0], 256) : 1, 1, 1};
}

void SingleFileSink::finish() {
  require_whole();
  file_.close();
  staging_.publish();
}

void SingleFileSink::store(const Box& box, const ConstArray& from) {
  const auto [slices, rows, columns] = shape();
  if (layout_.rows_first) {
    file_.write({{rows, slices, columns}, type(), layout_.offset}, {box[1], box[0], box[2]}, swap_axes(from));
    return;
  }
  for (const Box& part : tiles_of(box, {layout_.gap > 0 ? 1 : slices, rows, columns})) {
    file_.write({shape(), type(), layout_.offset + part[0].begin * layout_.gap}, part,
                crop(from, relative_to(part, box)));
  }
}

Index single_file_bytes(const VolumeInfo& info) {
  return count_of(info.shape) * bytes_of(info.type) + std::ssize(info.provenance) + 4 * page_bytes;
}

}  // namespace raymill
