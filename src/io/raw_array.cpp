#include "io/raw_array.hpp"

#include <algorithm>
#include <climits>
#include <vector>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"

namespace raymill {
namespace {

/// Calls `move(offset, pieces)` for each stretch of the file that `box` covers, with the memory that belongs to it.
template <class Move>
void for_each_stretch(const RawLayout& layout, const Box& box, const ConstArray& memory, Move move) {
  if (count_of(box) == 0) return;
  const Index value_bytes = bytes_of(layout.type);
  const Shape strides = dense_strides(layout.shape);
  const Index columns = box[2].size();
  const Index rows_per_run = columns == strides[1] && columns == memory.strides[1] ? box[1].size() : 1;
  const Index run_bytes = rows_per_run * columns * value_bytes;

  std::vector<iovec> pieces;
  Range stretch;
  for (Index frame = 0; frame < box[0].size(); ++frame) {
    for (Index row = 0; row < box[1].size(); row += rows_per_run) {
      const Index first = (box[0].begin + frame) * strides[0] + (box[1].begin + row) * strides[1] + box[2].begin;
      const Index offset = layout.offset + first * value_bytes + (box[0].begin + frame) * layout.frame_gap;
      if (!pieces.empty() && (offset != stretch.end || pieces.size() == IOV_MAX)) {
        move(stretch.begin, std::span(pieces));
        pieces.clear();
      }
      if (pieces.empty()) stretch.begin = offset;
      stretch.end = offset + run_bytes;
      pieces.push_back({const_cast<std::byte*>(address_of(memory, frame, row)), static_cast<std::size_t>(run_bytes)});
    }
  }
  move(stretch.begin, std::span(pieces));
}

class RawSource final : public Source {
 public:
  RawSource(File file, const RawLayout& layout) : file_(std::move(file)), layout_(layout) {}

  [[nodiscard]] Shape shape() const override { return layout_.shape; }
  [[nodiscard]] DataType type() const override { return layout_.type; }
  void read(const Box& box, const Array& into) const override { read_raw(file_, layout_, box, into); }

 private:
  File file_;
  RawLayout layout_;
};

}  // namespace

Index checked_bytes(const Shape& shape, DataType type, std::string_view owner) {
  constexpr Index limit = Index{1} << 60;
  if (std::ranges::min(shape) <= 0) reject("{} is empty: its shape is {}", owner, shape_text(shape));
  Index bytes = bytes_of(type);
  for (const Index length : shape) {
    if (length > limit / bytes) reject("{} has an impossible shape, {}", owner, shape_text(shape));
    bytes *= length;
  }
  return bytes;
}

void read_raw(const File& file, const RawLayout& layout, const Box& box, const Array& into) {
  for_each_stretch(layout, box, into, [&](Index offset, std::span<iovec> pieces) { file.read(offset, pieces); });
  if (layout.big_endian) swap_bytes(into);
}

void write_raw(const File& file, const RawLayout& layout, const Box& box, const ConstArray& from) {
  for_each_stretch(layout, box, from, [&](Index offset, std::span<iovec> pieces) { file.write(offset, pieces); });
}

void swap_bytes(const Array& array) {
  const auto swap_all = [&]<class Word>(Word, auto swapped) {
    const View3<Word> words = view_as<Word>(array);
    for (Index frame = 0; frame < words.frames; ++frame) {
      for (Index row = 0; row < words.rows; ++row) {
        std::transform(words.row(frame, row), words.row(frame, row) + words.columns, words.row(frame, row), swapped);
      }
    }
  };
  const Index bytes = bytes_of(array.type);
  if (bytes == 2) swap_all(std::uint16_t{}, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (bytes == 4) swap_all(std::uint32_t{}, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (bytes == 8) swap_all(std::uint64_t{}, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

std::vector<double> numbers_of(const Source& source) {
  return with_type(source.type(), [&]<class T>(T) {
    std::vector<T> stored(count_of(source.shape()));
    source.read(whole(source.shape()), {stored.data(), source.type(), source.shape()});
    return std::vector<double>(stored.begin(), stored.end());
  });
}

std::shared_ptr<const Source> raw_source(File file, const RawLayout& layout) {
  const Index needed = layout.offset + checked_bytes(layout.shape, layout.type, file.path().string());
  if (file.size() < needed) reject_cut_off(file.path(), file.size(), needed);
  return std::make_shared<RawSource>(std::move(file), layout);
}

}  // namespace raymill
