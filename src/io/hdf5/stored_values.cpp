#include "io/hdf5/stored_values.hpp"

#include <algorithm>
#include <climits>

#include "core/fail.hpp"
#include "io/promises.hpp"

namespace raymill::hdf5 {
namespace {

void require_every_chunk(const DataSet& set) {
  const Id space(was_read(H5Dget_space(*set.id), set.name));
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = was_read(H5Sget_simple_extent_dims(*space, lengths.data(), nullptr), set.name);
  was_read(H5Pget_chunk(*set.properties, rank, chunk.data()), set.name);
  hsize_t needed = 1;
  hsize_t chunk_bytes = bytes_of(set.values.type);
  for (int axis = 0; axis < rank; ++axis) {
    if (chunk[axis] == 0) reject("{} is damaged: its chunks are empty", set.name);
    needed *= (lengths[axis] + chunk[axis] - 1) / chunk[axis];
    chunk_bytes *= chunk[axis];
  }
  hsize_t written = 0;
  was_read(H5Dget_num_chunks(*set.id, *space, &written), set.name);
  if (written < needed) {
    reject("{} is incomplete: {} of its {} chunks were written; was the acquisition interrupted?", set.name, written,
           needed);
  }
  require_credible(Index(std::min(double(needed) * double(chunk_bytes), 0x1p62)), set.file_bytes, set.name);
}

/// Their names count from the working folder, unless HDF5_EXTFILE_PREFIX gives another.
void require_external_files(DataSet& set) {
  constexpr hsize_t far = hsize_t{1} << 61U;
  const int count = was_read(H5Pget_external_count(*set.properties), set.name);
  if (count == 0) return;
  const Id access(was_read(H5Dget_access_plist(*set.id), set.name));
  const std::filesystem::path folder =
      name_from([&](char* text, std::size_t size) { return H5Pget_efile_prefix(*access, text, size); }, set.name);
  hsize_t left = std::min(H5Dget_storage_size(*set.id), far);
  for (int index = 0; index < count && left > 0; ++index) {
    std::array<char, PATH_MAX> name{};
    off_t offset = 0;
    hsize_t bytes = 0;
    was_read(H5Pget_external(*set.properties, index, name.size() - 1, name.data(), &offset, &bytes), set.name);
    bytes = std::min(bytes, left);
    left -= bytes;
    Index& needed = set.other_files[folder / name.data()];
    needed = std::max(needed, static_cast<Index>(std::min<hsize_t>(offset, far) + bytes));
  }
  set.require_whole_files();
}

}  // namespace

void require_stored_values(DataSet& set) {
  const H5D_layout_t layout = was_read(H5Pget_layout(*set.properties), set.name);
  if (layout == H5D_CHUNKED) {
    require_every_chunk(set);
  } else if (layout != H5D_VIRTUAL) {
    if (H5Dget_storage_size(*set.id) == 0) reject("{} was never written; was the acquisition interrupted?", set.name);
    require_external_files(set);
  }
}

}  // namespace raymill::hdf5
