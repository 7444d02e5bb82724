#include "io/hdf5/chunks.hpp"

#include <atomic>

#include "core/fail.hpp"
#include "core/view.hpp"

namespace raymill::hdf5 {
namespace {

Shape grid_of(const DataSet& set) {
  Shape grid{};
  std::ranges::transform(set.values.shape, set.chunk, grid.begin(), ceil_div);
  return grid;
}

Index chunk_bytes(const DataSet& set) { return count_of(set.chunk) * bytes_of(set.values.type); }

/// Whether to ask HDF5 where each chunk lies, and then read it without HDF5.
bool can_locate_chunks(const DataSet& set) {
  // HDF5 1.10 walks its whole index for each answer, at about 10 ns a chunk: the time to copy some 64 bytes.
  const Index chunks = count_of(grid_of(set));
  const bool is_cheap = chunks <= std::max<Index>(1024, chunk_bytes(set) / 64);

  // Versions differ on whether addresses count a user block, and the walk takes the first axis as the growing one.
  const Id file(was_read(H5Iget_file_id(*set.id), set.name));
  hsize_t user_block = 0;
  was_read(H5Pget_userblock(*Id(H5Fget_create_plist(*file)), &user_block), set.name);
  return is_cheap && user_block == 0 && set.only_frames_grow;
}

class ChunkSource final : public Source {
 public:
  ChunkSource(DataSet set, std::vector<Filter> filters)
      : set_(std::move(set)),
        filters_(std::move(filters)),
        places_(can_locate_chunks(set_) ? count_of(grid_of(set_)) : 0) {}

  [[nodiscard]] Shape shape() const override { return set_.values.shape; }
  [[nodiscard]] DataType type() const override { return set_.values.type; }
  [[nodiscard]] Shape unit() const override { return reads_in_part() ? Shape{1, 1, 1} : unit_of(set_); }

  void read(const Box& box, const Array& into) const override {
    Decoding decoding{static_cast<std::size_t>(chunk_bytes(set_)), static_cast<std::size_t>(bytes_of(type()))};
    for (const Box& part : tiles_of(box, set_.chunk)) {
      const Box chunk = chunk_around(part);
      const Array target = crop(into, relative_to(part, box));
      if (reads_in_part()) {
        const RawLayout layout{set_.chunk, type(), place_of(chunk).offset, set_.values.big_endian};
        read_raw(set_.file, layout, relative_to(part, chunk), target);
        continue;
      }
      decode(chunk, decoding);
      copy_array(crop(ConstArray{decoding.data.bytes().data(), type(), set_.chunk}, relative_to(part, chunk)), target);
      if (set_.values.big_endian) swap_bytes(target);
    }
  }

 private:
  struct Place {
    std::atomic<bool> is_known;
    Index offset = 0;
    hsize_t bytes = 0;
    unsigned skipped_filters = 0;  ///< A bit for each.
  };

  [[nodiscard]] bool reads_in_part() const { return filters_.empty() && !places_.empty(); }

  /// Chunks at the edges are stored at full size too.
  [[nodiscard]] Box chunk_around(Box box) const {
    for (int axis = 0; axis < 3; ++axis) {
      const Index begin = box[axis].begin / set_.chunk[axis] * set_.chunk[axis];
      box[axis] = {begin, begin + set_.chunk[axis]};
    }
    return box;
  }

  const Place& place_of(const Box& chunk) const {
    const Shape grid = grid_of(set_);
    Index index = 0;
    for (int axis = 0; axis < 3; ++axis) index = index * grid[axis] + chunk[axis].begin / set_.chunk[axis];
    Place& place = places_[index];
    if (place.is_known) return place;

    const Turn turn;
    if (place.is_known) return place;
    const Sizes corner = corner_of(chunk);
    haddr_t address = HADDR_UNDEF;
    was_read(H5Dget_chunk_info_by_coord(*set_.id, set_.axes(corner), &place.skipped_filters, &address, &place.bytes),
             set_.name);
    if (!lies_in_file(address, place.bytes)) reject_damaged(chunk);
    place.offset = static_cast<Index>(address);
    place.is_known = true;
    return place;
  }

  [[nodiscard]] bool lies_in_file(haddr_t address, hsize_t bytes) const {
    const auto size = static_cast<hsize_t>(set_.file_bytes);
    return bytes > 0 && bytes <= size && address <= size - bytes;
  }

  /// Returns the filters that the writer skipped.
  unsigned fetch(const Box& chunk, Buffer& stored) const {
    if (!places_.empty()) {
      const Place& place = place_of(chunk);
      set_.file.read(place.offset, stored.resize(place.bytes));
      return place.skipped_filters;
    }
    const Turn turn;
    const Sizes corner = corner_of(chunk);
    hsize_t bytes = 0;
    was_read(H5Dget_chunk_storage_size(*set_.id, set_.axes(corner), &bytes), set_.name);
    if (!lies_in_file(0, bytes)) reject_damaged(chunk);
    std::uint32_t skipped = 0;
    was_read(H5Dread_chunk(*set_.id, H5P_DEFAULT, set_.axes(corner), &skipped, stored.resize(bytes).data()), set_.name);
    set_.require_whole_file();
    return skipped;
  }

  void decode(const Box& chunk, Decoding& decoding) const {
    const unsigned skipped = fetch(chunk, decoding.data);
    for (std::size_t index = filters_.size(); index-- > 0;) {
      if ((skipped >> index & 1U) == 0 && !filters_[index].undo(decoding)) reject_damaged(chunk);
    }
    if (decoding.data.bytes().size() != decoding.chunk_bytes) reject_damaged(chunk);
  }

  [[noreturn]] void reject_damaged(const Box& chunk) const {
    reject("{} is damaged: the chunk at ({}, {}, {}) cannot be decoded", set_.name, chunk[0].begin, chunk[1].begin,
           chunk[2].begin);
  }

  DataSet set_;
  std::vector<Filter> filters_;
  mutable std::vector<Place> places_;  ///< Filled on first use. Empty if HDF5 must fetch the chunks.
};

}  // namespace

Shape unit_of(const DataSet& set) { return shape_of(intersect(whole(set.chunk), whole(set.values.shape))); }

void require_every_chunk(const DataSet& set) {
  hsize_t written = 0;
  was_read(H5Dget_num_chunks(*set.id, *Id(H5Dget_space(*set.id)), &written), set.name);
  const Index needed = count_of(grid_of(set));
  if (std::cmp_less(written, needed)) {
    reject("{} is incomplete: {} of its {} chunks were written; was the acquisition interrupted?", set.name, written,
           needed);
  }
}

std::shared_ptr<const Source> chunk_source(DataSet set, std::vector<Filter> filters) {
  return std::make_shared<ChunkSource>(std::move(set), std::move(filters));
}

}  // namespace raymill::hdf5
