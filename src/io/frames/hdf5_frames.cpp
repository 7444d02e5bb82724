// Finds the frames in an HDF5 file, and reads the four-dimensional data sets of scans.
#include <fmt/format.h>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/frames/frames.hpp"
#include "io/frames/tiled_scan.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/data_set.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/stored_values.hpp"
#include "io/hdf5/virtual_set.hpp"
#include "io/promises.hpp"

namespace raymill {
namespace {

using namespace hdf5;
using Lengths = std::array<hsize_t, 4>;

constexpr Index cache_bytes = Index{512} << 20;  // A chunk may span several scan lines.

/// Reads through H5Dread, a piece of one scan line at a time.
class ScanSource final : public Source {
 public:
  ScanSource(DataSet set, Index line) : set_(std::move(set)), line_(line) {}

  [[nodiscard]] Shape shape() const override { return set_.values.shape; }
  [[nodiscard]] DataType type() const override { return set_.values.type; }

  void read(const Box& box, const Array& into) const override {
    std::vector<std::byte> buffer;
    for (const Box& part : tiles_of(box, {line_, shape()[1], shape()[2]})) {
      buffer.resize(count_of(part) * bytes_of(type()));
      const Sizes at = corner_of(part);
      const Sizes sizes = sizes_of(shape_of(part));
      const Lengths corner{at[0] / line_, at[0] % line_, at[1], at[2]};
      const Lengths lengths{1, sizes[0], sizes[1], sizes[2]};
      {
        const Turn turn;
        const Id memory(was_read(H5Screate_simple(4, lengths.data(), nullptr), set_.name));
        const Id stored(was_read(H5Dget_space(*set_.id), set_.name));
        was_read(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, corner.data(), nullptr, lengths.data(), nullptr),
                 set_.name);
        was_read(H5Dread(*set_.id, *type_id(type()), *memory, *stored, H5P_DEFAULT, buffer.data()), set_.name);
      }
      copy_array({buffer.data(), type(), shape_of(part)}, crop(into, relative_to(part, box)));
    }
    set_.require_whole_files();
  }

 private:
  DataSet set_;
  Index line_;
};

std::shared_ptr<const Source> open_scan_chunks(DataSet set, const ScanSize& scan) {
  Lengths chunk{};
  was_read(H5Pget_chunk(*set.properties, 4, chunk.data()), set.name);
  const ScanTiling tiling{scan.rows, scan.columns, Index(chunk[0]), Index(chunk[1])};
  set.rank = 4;
  set.only_frames_grow = false;
  set.tiling = tiling;
  set.chunk = {tiling.tile_frames(), Index(chunk[2]), Index(chunk[3])};
  checked_bytes(set.chunk, set.values.type, set.name);
  set.values.shape[0] = tiling.stored_frames();
  std::vector<hdf5::Filter> filters = filters_of(set);
  return in_scan_order(chunk_source(std::move(set), std::move(filters)), tiling, cache_bytes);
}

FrameStack open_scan_set(const std::filesystem::path& path, const std::string& data_set, const std::string& name) {
  constexpr std::size_t cache_slots = 100003;
  const Turn turn;
  const Id file(was_read(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), name));
  const Id access(was_read(H5Pcreate(H5P_DATASET_ACCESS), name));
  was_read(H5Pset_chunk_cache(*access, cache_slots, cache_bytes, 1), name);
  Id id(was_read(H5Dopen2(*file, data_set.c_str(), *access), name));
  Lengths lengths{};
  was_read(H5Sget_simple_extent_dims(*Id(H5Dget_space(*id)), lengths.data(), nullptr), name);
  DataSet set = describe_values(std::move(id), name);
  checked_bytes({Index(lengths[0]), Index(lengths[1]), 1}, set.values.type, name);
  set.values.shape = {Index(lengths[0] * lengths[1]), Index(lengths[2]), Index(lengths[3])};
  checked_bytes(set.values.shape, set.values.type, name);
  require_stack_within_limits(set.values.shape, name);
  require_stored_values(set);
  if (H5Pget_layout(*set.properties) == H5D_VIRTUAL) require_sources(set);

  FrameStack stack{.format = "HDF5",
                   .files = {path, set.file.path()},
                   .scan = ScanSize{Index(lengths[1]), Index(lengths[0])},
                   .scan_origin = "the data set's first two axes"};
  for (const auto& [other, bytes] : set.other_files) stack.files.push_back(other);
  const haddr_t offset = H5Dget_offset(*set.id);
  if (set.is_plain_type && offset < hsize_t(set.file_bytes)) {
    set.values.offset = Index(offset);
    stack.source = raw_source(std::move(set.file), set.values);
  } else if (H5Pget_layout(*set.properties) == H5D_CHUNKED && can_decode(set, filters_of(set))) {
    stack.source = open_scan_chunks(std::move(set), *stack.scan);
  } else {
    stack.source = std::make_shared<ScanSource>(std::move(set), stack.scan->columns);
  }
  return stack;
}

/// Stacks, and single images. Links may form loops, hence the limits.
std::array<std::vector<std::string>, 2> arrays_in(const Reader& file, const std::filesystem::path& path) {
  std::array<std::vector<std::string>, 2> found;
  std::vector<std::pair<std::string, int>> groups{{"/", 0}};
  Index objects = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const auto [group, depth] = groups[at];
    for (const std::string& member : file.members(group)) {
      if (++objects > limits::hdf5_objects) {
        reject("{} has over {} objects to search; name the array with --h5-data", path.string(), limits::hdf5_objects);
      }
      const int rank = file.rank(member);
      if (rank >= 2 && rank <= 4) found[rank == 2 ? 1 : 0].push_back(member);
      if (rank == 0 && depth < limits::hdf5_depth) groups.emplace_back(member, depth + 1);
    }
  }
  // The stack may be among what could not be opened.
  for (std::size_t at = 0; at < groups.size() && found[0].empty() && found[1].empty(); ++at)
    file.require_openable(groups[at].first);
  return found;
}

std::string only_array(const Reader& file, const std::filesystem::path& path) {
  const auto found = arrays_in(file, path);
  const std::vector<std::string>& best = found[found[0].empty() ? 1 : 0];
  if (best.empty()) reject("{} holds no data set of 2 to 4 dimensions", path.string());
  if (best.size() > 1) {
    reject("{} holds several arrays, such as {}; name one with --h5-data", path.string(),
           fmt::join(std::span(best).first(std::min<std::size_t>(best.size(), 5)), ", "));
  }
  return best.front();
}

}  // namespace

FrameStack open_hdf5_frames(const std::filesystem::path& path, std::string data_set) {
  const Reader file(path);
  if (data_set.empty()) data_set = only_array(file, path);
  if (file.rank(data_set) == 4) {
    if (!file.has_values(data_set)) reject("{} was never written", file.name_of(data_set));
    return open_scan_set(path, data_set, file.name_of(data_set));
  }
  StoredArray array = file.array(data_set);
  array.files.push_back(path);
  return {.source = array.source, .format = "HDF5", .files = array.files};
}

}  // namespace raymill
