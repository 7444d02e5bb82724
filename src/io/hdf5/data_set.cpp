#include "io/hdf5/data_set.hpp"

#include <vector>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/filters.hpp"
#include "io/hdf5/stored_values.hpp"
#include "io/hdf5/virtual_set.hpp"
#include "io/promises.hpp"

namespace raymill::hdf5 {
namespace {

/// Reads through H5Dread, one thread at a time.
class LibrarySource final : public Source {
 public:
  explicit LibrarySource(DataSet set) : set_(std::move(set)) {}

  [[nodiscard]] Shape shape() const override { return set_.values.shape; }
  [[nodiscard]] DataType type() const override { return set_.values.type; }
  [[nodiscard]] Shape unit() const override { return unit_of(set_); }

  void read(const Box& box, const Array& into) const override {
    if (into.strides == dense_strides(into.shape)) {
      if (count_of(box) > 0) read_dense(box, into.data);
      return;
    }
    std::vector<std::byte> buffer;
    for (const Box& part : tiles_of(box, {set_.chunk[0], shape()[1], shape()[2]})) {
      buffer.resize(count_of(part) * bytes_of(type()));
      read_dense(part, buffer.data());
      copy_array({buffer.data(), type(), shape_of(part)}, crop(into, relative_to(part, box)));
    }
  }

 private:
  void read_dense(const Box& box, void* into) const {
    const Turn turn;
    const Sizes corner = corner_of(box);
    const Sizes lengths = sizes_of(shape_of(box));
    const Id memory(was_read(H5Screate_simple(set_.rank, set_.axes(lengths), nullptr), set_.name));
    const Id stored(was_read(H5Dget_space(*set_.id), set_.name));
    was_read(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, set_.axes(corner), nullptr, set_.axes(lengths), nullptr),
             set_.name);
    was_read(H5Dread(*set_.id, *type_id(type()), *memory, *stored, H5P_DEFAULT, into), set_.name);
    set_.require_whole_files();
  }

  DataSet set_;
};

void describe_type(DataSet& set) {
  const Id stored(was_read(H5Dget_type(*set.id), set.name));
  const H5T_class_t kind = H5Tget_class(*stored);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) reject("{} holds neither integers nor floats", set.name);
  set.values.big_endian = H5Tget_order(*stored) == H5T_ORDER_BE;
  for (int index = 0; index <= static_cast<int>(DataType::float64); ++index) {
    set.values.type = static_cast<DataType>(index);
    const Id plain = type_id(set.values.type);
    if (set.values.big_endian) H5Tset_order(*plain, H5T_ORDER_BE);
    if (H5Tequal(*plain, *stored) > 0) return;
  }
  set.is_plain_type = false;
  set.values.type = H5Tget_size(*stored) <= 2 ? DataType::float32 : DataType::float64;
}

void describe_shape(DataSet& set) {
  const Id space(was_read(H5Dget_space(*set.id), set.name));
  set.rank = was_read(H5Sget_simple_extent_ndims(*space), set.name);
  if (set.rank < 1 || set.rank > 3) reject("{} has {} dimensions; raymill reads 1 to 3", set.name, set.rank);
  const int first = 3 - set.rank;
  Sizes lengths{1, 1, 1};
  Sizes limits{1, 1, 1};
  Sizes chunk{1, 1, 1};
  was_read(H5Sget_simple_extent_dims(*space, &lengths.at(first), &limits.at(first)), set.name);
  if (H5Pget_layout(*set.properties) == H5D_CHUNKED) {
    was_read(H5Pget_chunk(*set.properties, set.rank, &chunk.at(first)), set.name);
  }
  std::ranges::copy(lengths, set.values.shape.begin());
  std::ranges::copy(chunk, set.chunk.begin());
  set.only_frames_grow = lengths[1] == limits[1] && lengths[2] == limits[2];
  checked_bytes(set.values.shape, set.values.type, set.name);
  if (set.rank > 1) require_stack_within_limits(set.values.shape, set.name);
  checked_bytes(set.chunk, set.values.type, set.name);
}

void open_chunked(DataSet set, StoredArray& array) {
  const std::vector<Filter> filters = filters_of(set);
  array.layout = "chunks of " + shape_text(set.chunk);
  for (const Filter& filter : filters) array.layout += ", " + filter.name;

  if (can_decode(set, filters)) {
    array.source = chunk_source(std::move(set), filters);
  } else {
    array.source = std::make_shared<LibrarySource>(std::move(set));
  }
}

void open_unchunked(DataSet set, StoredArray& array) {
  const H5D_layout_t layout = H5Pget_layout(*set.properties);
  array.layout = layout == H5D_CONTIGUOUS ? "contiguous" : "compact";
  if (layout == H5D_VIRTUAL) {
    array.layout = "virtual";
    array.source = open_virtual(set, array.files);
    if (array.source) return;
    array.layout += ", read by the HDF5 library";
    for (const std::filesystem::path& file : array.files) {
      if (file != set.file.path()) set.other_files[file] = File::open(file).size();
    }
  }
  const haddr_t offset = H5Dget_offset(*set.id);
  if (layout == H5D_CONTIGUOUS && set.is_plain_type && H5Pget_external_count(*set.properties) == 0) {
    if (offset >= haddr_t{1} << 62U) reject("{} is damaged: its values lie outside the file", set.name);
    set.values.offset = static_cast<Index>(offset);
    array.source = raw_source(std::move(set.file), set.values);
  } else {
    array.source = std::make_shared<LibrarySource>(std::move(set));
  }
}

}  // namespace

std::array<hsize_t, 4> DataSet::corner_of_chunk(const Box& box) const {
  const Sizes corner = corner_of(box);
  if (tiling) {
    const Index tile = box[0].begin / chunk[0];
    return {hsize_t(tile / tiling->across() * tiling->tile_lines),
            hsize_t(tile % tiling->across() * tiling->tile_points), corner[1], corner[2]};
  }
  std::array<hsize_t, 4> leading{};
  std::copy_n(axes(corner), rank, leading.begin());
  return leading;
}

void DataSet::require_whole_files() const {
  if (file.size() < file_bytes) reject_cut_off(file.path(), file.size(), file_bytes);
  for (const auto& [other, bytes] : other_files) {
    if (const Index size = File::open(other).size(); size < bytes) reject_cut_off(other, size, bytes);
  }
}

DataSet describe_values(Id id, std::string name) {
  Id properties(was_read(H5Dget_create_plist(*id), name));
  File file = File::open(name_from([&](char* text, std::size_t size) { return H5Fget_name(*id, text, size); }, name));
  const Index file_bytes = file.size();
  DataSet set{std::move(id), std::move(properties), std::move(name), std::move(file), file_bytes};
  describe_type(set);
  return set;
}

DataSet describe(Id id, std::string name) {
  DataSet set = describe_values(std::move(id), std::move(name));
  describe_shape(set);
  return set;
}

StoredArray open_array(DataSet set) {
  StoredArray array{.rank = set.rank, .origin = set.name, .files = {set.file.path()}};
  const bool big_endian = set.values.big_endian;
  require_stored_values(set);
  for (const auto& [file, bytes] : set.other_files) array.files.push_back(file);
  if (H5Pget_layout(*set.properties) == H5D_CHUNKED) {
    open_chunked(std::move(set), array);
  } else {
    open_unchunked(std::move(set), array);
  }
  if (big_endian) array.layout += ", big-endian";
  return array;
}

}  // namespace raymill::hdf5
