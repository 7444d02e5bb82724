#include "io/write/single_file.hpp"

#include <sstream>

#include "core/view.hpp"

namespace raymill {
namespace {

Index end_of(const FileLayout& layout, const VolumeInfo& info) {
  return layout.offset + count_of(info.shape) * bytes_of(info.type) + (info.shape[0] - 1) * layout.gap;
}

/// Laying out again could clear the values, so the first process leaves a note for the others.
FileLayout layout_in(const Staging& staging, const VolumeInfo& info, LayOut lay_out) {
  const std::filesystem::path note = staging.folder() / "layout";
  FileLayout layout;
  if (staging.is_fresh()) {
    layout = lay_out(staging, info);
    write_file(note, fmt::format("{} {} {} {:d} end\n", layout.offset, layout.gap, layout.file, layout.rows_first));
    return layout;
  }
  std::istringstream text(File::open(note).head(page_bytes));
  std::string last;
  text >> layout.offset >> layout.gap >> layout.file >> layout.rows_first >> last;
  if (last != "end") reject("{} is damaged", note.string());
  const File values = File::open(staging.file(layout.file));
  if (values.size() < end_of(layout, info)) reject_cut_off(values.path(), values.size(), end_of(layout, info));
  return layout;
}

}  // namespace

SingleFileSink::SingleFileSink(Destination destination, const VolumeInfo& info, bool overwrite, LayOut lay_out)
    : VolumeSink(std::move(destination), info, overwrite),
      layout_(layout_in(staging(), info, lay_out)),
      file_(staging().file(layout_.file), end_of(layout_, info)) {}

Shape SingleFileSink::unit() const {
  // There, one row of neighbouring slices is one stretch of the file.
  return {layout_.rows_first ? std::min<Index>(shape()[0], 256) : 1, 1, 1};
}

template <class Values, class Move>
void SingleFileSink::in_file_order(const Box& box, const Values& values, Move move) const {
  const auto [slices, rows, columns] = shape();
  if (layout_.rows_first) {
    move(RawLayout{{rows, slices, columns}, type(), layout_.offset}, Box{box[1], box[0], box[2]}, swap_axes(values));
    return;
  }
  for (const Box& part : tiles_of(box, {layout_.gap > 0 ? 1 : slices, rows, columns})) {
    move(RawLayout{shape(), type(), layout_.offset + part[0].begin * layout_.gap}, part,
         crop(values, relative_to(part, box)));
  }
}

void SingleFileSink::put(const Box& box, const ConstArray& from) {
  in_file_order(box, from, [&](const auto&... stretch) { file_.write(stretch...); });
}

void SingleFileSink::read(const Box& box, const Array& into) const {
  const File file = File::open(staging().file(layout_.file));
  in_file_order(box, into, [&](const auto&... stretch) { read_raw(file, stretch...); });
}

Index single_file_bytes(const VolumeInfo& info) {
  return count_of(info.shape) * bytes_of(info.type) + std::ssize(info.provenance) + 4 * page_bytes;
}

}  // namespace raymill
