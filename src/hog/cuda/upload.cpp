#include "hog/cuda/upload.hpp"

#include <algorithm>

#include "core/view.hpp"
#include "device/cpu/team.hpp"

namespace raymill::cuda {
namespace {

// One core packs this in about 0.1 ms, which is worth waking others for.
constexpr Index shared_packing_bytes = Index{1} << 20;

// Tiles overlap, so a kernel that fetches its own pixels moves them twice over.
constexpr Index most_fetched_bytes = Index{512} << 10;

Range source_of(const hog::PatchSide& side) { return {side.start, side.start + side.source}; }
Range hull(const Range& a, const Range& b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

bool share_an_image(const hog::Patch& a, const hog::Patch& b) {
  return a.pixels == b.pixels && a.row_stride == b.row_stride && a.channels == b.channels;
}

void pack(const ConstArray& from, const Array& to) {
  if (count_of(from.shape) < shared_packing_bytes) return copy_array(from, to);
  cpu::for_each_run_of_rows(from.shape, [&](Range rows) {
    const Box box{Range{0, 1}, rows, {0, from.shape[2]}};
    copy_array(crop(from, box), crop(to, box));
  });
}

}  // namespace

Index PatchUpload::cut_pieces(std::span<const PlacedPatch> placed, Index offset) {
  for (Index number = 0; number < std::ssize(placed); ++number) {
    const hog::Patch& patch = placed[number].patch;
    Piece piece{{number, number + 1}, source_of(patch.x), source_of(patch.y), offset};
    if (number > 0 && share_an_image(patch, placed[number - 1].patch)) {
      const Piece& last = pieces_.back();
      const Piece both{hull(last.patches, piece.patches), hull(last.columns, piece.columns),
                       hull(last.rows, piece.rows), last.offset};
      const auto area = [](const Piece& of) { return of.columns.size() * of.rows.size(); };
      if (area(both) <= area(last) + area(piece)) {
        piece = both;
        pieces_.pop_back();
      }
    }
    pieces_.push_back(piece);
    offset = round_up(piece.offset + piece.columns.size() * piece.rows.size() * patch.channels, 128);
  }
  return offset;
}

PatchUpload::Staged PatchUpload::stage(std::span<const PlacedPatch> placed, bool images_on_host) {
  pieces_.clear();
  Index bytes = round_up(Index(placed.size_bytes()), 128);
  if (images_on_host) bytes = cut_pieces(placed, bytes);
  auto* staged = staging_.hold<std::uint8_t>(bytes);
  auto* sent = memory_.hold<std::uint8_t>(bytes);
  auto* table = reinterpret_cast<PlacedPatch*>(staged);
  std::ranges::copy(placed, table);
  for (const auto& [patches, columns, rows, offset] : pieces_) {
    const hog::Patch& image = placed[patches.begin].patch;
    const Shape shape{1, rows.size(), columns.size() * image.channels};
    pack({image.pixels + rows.begin * image.row_stride + columns.begin * image.channels,
          DataType::uint8,
          shape,
          {0, image.row_stride, 1}},
         {staged + offset, DataType::uint8, shape});
    for (Index number = patches.begin; number < patches.end; ++number) {
      hog::Patch& patch = table[number].patch;
      patch.pixels = sent + offset;
      patch.row_stride = shape[2];
      patch.x.start -= int(columns.begin);
      patch.y.start -= int(rows.begin);
    }
  }
  return {staged, sent, bytes};
}

const PlacedPatch* PatchUpload::send(std::span<const PlacedPatch> placed, bool images_on_host, Queue& queue) {
  const auto [staged, sent, bytes] = stage(placed, images_on_host);
  queue.copy({staged, DataType::uint8, {1, 1, bytes}}, {sent, DataType::uint8, {1, 1, bytes}});
  return reinterpret_cast<const PlacedPatch*>(sent);
}

PatchSource PatchUpload::offer(std::span<const PlacedPatch> placed, bool images_on_host, Queue& queue) {
  const hog::Patch& first = placed.front().patch;
  if (placed.size() > 1 ||
      (images_on_host && Index{first.x.source} * first.y.source * first.channels > most_fetched_bytes)) {
    return {send(placed, images_on_host, queue)};
  }
  const std::uint8_t* staged = stage(placed, images_on_host).staged;
  return {nullptr, *reinterpret_cast<const PlacedPatch*>(staged),
          images_on_host ? staged + pieces_.front().offset : nullptr};
}

}  // namespace raymill::cuda
