#include "io/hdf5/chunks.hpp"

#include <fmt/format.h>

#include <atomic>
#include <bit>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/cells.hpp"
#include "io/hdf5/block_map.hpp"
#include "io/hdf5/chunk_finder.hpp"

namespace raymill::hdf5 {
namespace {

/// Bytes that keep their memory from one chunk to the next, and are never cleared.
class Buffer {
 public:
  /// Shrinking keeps the contents; growing may not.
  std::span<std::byte> resize(std::size_t size) {
    if (size > capacity_) {
      data_.reset();
      data_ = std::make_unique_for_overwrite<std::byte[]>(size);
      capacity_ = size;
    }
    size_ = size;
    return bytes();
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<std::byte[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

struct Buffers {
  Buffer data;
  Buffer spare;
};

bool is_dense(const Array& array) {
  const auto [frames, rows, columns] = array.shape;
  return (rows == 1 || array.strides[1] == columns) && (frames == 1 || array.strides[0] == rows * columns);
}

Shape grid_of(const DataSet& set) {
  Shape grid{};
  std::ranges::transform(set.values.shape, set.chunk, grid.begin(), ceil_div);
  return grid;
}

Index chunk_bytes(const DataSet& set) { return count_of(set.chunk) * bytes_of(set.values.type); }

class ChunkSource final : public PackedSource {
 public:
  ChunkSource(DataSet set, std::vector<Filter> filters)
      : set_(std::move(set)),
        filters_(std::move(filters)),
        places_(count_of(grid_of(set_))),
        finder_(set_, std::ssize(places_)) {}

  [[nodiscard]] Shape shape() const override { return set_.values.shape; }
  [[nodiscard]] DataType type() const override { return set_.values.type; }
  [[nodiscard]] Shape unit() const override {
    const Shape chunk = unit_of(set_);
    if (!decodes_in_part()) return reads_in_part() ? Shape{1, 1, 1} : chunk;
    const Index least = std::max<Index>(chunk_bytes(set_) / BlockMap::marks, Bitshuffle::default_block_bytes);
    return {1, std::min(Index(std::bit_ceil(std::uint64_t(ceil_div(least, row_bytes())))), chunk[1]), chunk[2]};
  }

  void read(const Box& box, const Array& into) const override {
    Buffers buffers;
    for (const Box& part : tiles_of(box, set_.chunk)) {
      const Box chunk = cell_around(part, set_.chunk);  // Chunks at the edges are stored at full size too.
      const Array target = crop(into, relative_to(part, box));
      if (reads_in_part()) {
        const RawLayout layout{set_.chunk, type(), place_of(chunk).bytes.begin, set_.values.big_endian};
        read_raw(set_.file, layout, relative_to(part, chunk), target);
        continue;
      }
      const bool fits = part == chunk && is_dense(target);
      const Room place = fits ? Room(address_of(target, 0, 0), chunk_bytes(set_)) : Room();
      if (part != chunk && decodes_in_part() && place_of(chunk).skipped_filters == 0) {
        decode_part(chunk, relative_to(part, chunk), buffers.data, target);
      } else if (const std::byte* values = decode(chunk, buffers, place); values != place.data()) {
        copy_array(crop(ConstArray{values, type(), set_.chunk}, relative_to(part, chunk)), target);
      }
      if (set_.values.big_endian) swap_bytes(target);
    }
  }

  [[nodiscard]] bool pack(const Box& box, const Array& into, Parcel& parcel) const override {
    const Index width = bytes_of(type());
    if (!decodes_in_part() || filters_[0].bitshuffle.packing != Bitshuffle::lz4 || set_.values.big_endian ||
        width > 4 || std::cmp_not_equal(filters_[0].bitshuffle.value_bytes, width)) {
      return false;
    }
    return std::ranges::all_of(tiles_of(box, {1, set_.chunk[1], set_.chunk[2]}), [&](const Box& part) {
      const Box chunk = cell_around(part, set_.chunk);
      const Array target = crop(into, relative_to(part, box));
      const Place& place = place_of(chunk);
      // What hardly shrank would overflow the parcel, and be read twice.
      const bool shrank = 8 * place.bytes.size() < 7 * chunk_bytes(set_);
      if (!shrank || place.skipped_filters != 0 || part[2] != chunk[2] || !is_dense(target)) return false;
      const Range wanted = bytes_of_rows(part[0].begin - chunk[0].begin, relative_to(part, chunk)[1]);
      const auto excerpt = place.blocks->excerpt(wanted);
      return excerpt && pack_bitshuffle(excerpt->stored,
                                        {wanted.begin - excerpt->decoded.begin, wanted.end - excerpt->decoded.begin},
                                        int(width), address_of(target, 0, 0), parcel);
    });
  }

 private:
  struct Place : ChunkPlace {
    std::atomic<bool> is_known;
    std::unique_ptr<BlockMap> blocks;
  };

  [[nodiscard]] bool reads_in_part() const { return filters_.empty(); }

  /// Small chunks would not repay their maps, nor would frames that fill less than a block.
  [[nodiscard]] bool decodes_in_part() const {
    constexpr Index least_bytes = Index{256} << 10;
    return filters_.size() == 1 && filters_[0].bitshuffle.packing != Bitshuffle::none &&
           chunk_bytes(set_) >= least_bytes && set_.chunk[1] * row_bytes() >= Index{Bitshuffle::default_block_bytes};
  }

  [[nodiscard]] Index row_bytes() const { return set_.chunk[2] * bytes_of(type()); }

  /// Within a decoded chunk.
  [[nodiscard]] Range bytes_of_rows(Index frame, const Range& rows) const {
    return {(frame * set_.chunk[1] + rows.begin) * row_bytes(), (frame * set_.chunk[1] + rows.end) * row_bytes()};
  }

  const Place& place_of(const Box& chunk) const {
    const Shape grid = grid_of(set_);
    Index index = 0;
    for (int axis = 0; axis < 3; ++axis) index = index * grid[axis] + chunk[axis].begin / set_.chunk[axis];
    Place& place = places_[index];
    if (place.is_known) return place;

    const Turn turn;
    if (place.is_known) return place;
    const std::optional<ChunkPlace> found = finder_.find(chunk);
    if (!found || (filters_.empty() && found->bytes.size() < chunk_bytes(set_))) {
      set_.require_whole_files();
      reject_damaged(chunk);
    }
    static_cast<ChunkPlace&>(place) = *found;
    if (decodes_in_part()) place.blocks = std::make_unique<BlockMap>(set_.file, place.bytes, chunk_bytes(set_));
    place.is_known = true;
    return place;
  }

  /// Returns where the values are. The last filter leaves them in `place` if it can, unless that is empty.
  const std::byte* decode(const Box& chunk, Buffers& buffers, Room place) const {
    const Place& stored = place_of(chunk);
    set_.file.read(stored.bytes.begin, buffers.data.resize(stored.bytes.size()));
    const unsigned skipped = stored.skipped_filters;
    const std::size_t room = chunk_bytes(set_) + chunk_bytes(set_) / 8 + 1024;  // Filters may have made it grow.
    Stored bytes = buffers.data.bytes();
    for (std::size_t index = filters_.size(); index-- > 0;) {
      if ((skipped >> index & 1U) != 0) continue;
      const bool is_last = std::cmp_equal(std::countr_one(skipped), index);
      const Decoded decoded =
          filters_[index].undo(bytes, is_last && !place.empty() ? place : buffers.spare.resize(room));
      if (!decoded) reject_damaged(chunk);
      bytes = *decoded;
      if (bytes.data() == buffers.spare.bytes().data()) std::swap(buffers.data, buffers.spare);
    }
    if (std::ssize(bytes) != chunk_bytes(set_)) reject_damaged(chunk);
    return bytes.data();
  }

  /// `part` is relative to the chunk.
  void decode_part(const Box& chunk, const Box& part, Buffer& values, const Array& into) const {
    for (Index frame = 0; frame < part[0].size(); ++frame) {
      const Range wanted = bytes_of_rows(part[0].begin + frame, part[1]);
      const auto excerpt = place_of(chunk).blocks->excerpt(wanted);
      if (!excerpt) reject_damaged(chunk);
      const Array target = crop(into, {Range{frame, frame + 1}, {0, part[1].size()}, {0, part[2].size()}});
      const bool fits = excerpt->decoded == wanted && part[2].size() == set_.chunk[2] && is_dense(target);
      const Room room = fits ? Room(address_of(target, 0, 0), wanted.size()) : values.resize(excerpt->decoded.size());
      if (!filters_[0].undo(excerpt->stored, room)) reject_damaged(chunk);
      if (fits) continue;
      const ConstArray rows{&room[wanted.begin - excerpt->decoded.begin], type(), {1, part[1].size(), set_.chunk[2]}};
      copy_array(crop(rows, {Range{0, 1}, {0, part[1].size()}, part[2]}), target);
    }
  }

  [[noreturn]] void reject_damaged(const Box& chunk) const {
    const std::array corner = set_.corner_of_chunk(chunk);
    reject("{} is damaged: the chunk at ({}) cannot be decoded", set_.name,
           fmt::join(std::span(corner).first(set_.rank), ", "));
  }

  DataSet set_;
  std::vector<Filter> filters_;
  mutable std::vector<Place> places_;  ///< Filled on first use.
  ChunkFinder finder_;
};

}  // namespace

Shape unit_of(const DataSet& set) { return shape_of(intersect(whole(set.chunk), whole(set.values.shape))); }

bool can_decode(const DataSet& set, const std::vector<Filter>& filters) {
  unsigned options = 0;
  was_read(H5Pget_chunk_opts(*set.properties, &options), set.name);
  const bool edges_differ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
  return set.is_plain_type && !edges_differ && std::ranges::all_of(filters, &Filter::is_built_in);
}

std::shared_ptr<const Source> chunk_source(DataSet set, std::vector<Filter> filters) {
  return std::make_shared<ChunkSource>(std::move(set), std::move(filters));
}

}  // namespace raymill::hdf5
