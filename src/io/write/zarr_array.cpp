#include "io/write/zarr_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/view.hpp"
#include "io/cells.hpp"
#include "io/write/staging.hpp"

namespace raymill {

std::string zarr_type(DataType type) {
  return fmt::format("{}{}{}", bytes_of(type) == 1 ? '|' : '<', is_integer(type) ? 'u' : 'f', bytes_of(type));
}

std::filesystem::path zarr_chunk_file(const std::filesystem::path& folder, const Box& part, const Shape& chunk) {
  return folder / fmt::format("{}/{}/{}", part[0].begin / chunk[0], part[1].begin / chunk[1], part[2].begin / chunk[2]);
}

void read_zarr_chunk(const std::filesystem::path& file, const RawLayout& chunk, const Box& part, const Array& into) {
  read_raw(File::open(file), chunk, relative_to(part, cell_around(part, chunk.shape)), into);
}

ZarrArray::ZarrArray(std::filesystem::path folder, const Shape& shape, DataType type)
    : folder_(std::move(folder)), shape_(shape), chunk_{chunk_for(shape), type} {
  make_folder(folder_);
  write_file(folder_ / ".zarray",
             fmt::format(R"({{"zarr_format":2,"shape":[{}],"chunks":[{}],"dtype":"{}","compressor":null,)"
                         R"("filters":null,"fill_value":0,"order":"C","dimension_separator":"/"}})",
                         fmt::join(shape_, ","), fmt::join(chunk_.shape, ","), zarr_type(type)));
}

/// Thin, so that few threads write to one chunk at a time and a viewer reads little to show a slice.
Shape ZarrArray::chunk_for(const Shape& shape) { return shape_of(intersect(whole(shape), whole({8, 256, 256}))); }

void ZarrArray::write(const Box& box, const ConstArray& from) const {
  // Threads with neighbouring slices start at different chunks, and so do not queue for the same files.
  std::vector<Box> parts = tiles_of(box, chunk_.shape);
  const Index start = box[0].begin % chunk_.shape[0] * std::ssize(parts) / chunk_.shape[0];
  std::ranges::rotate(parts, parts.begin() + start);
  for (const Box& part : parts) write_part(part, crop(from, relative_to(part, box)));
}

void ZarrArray::read(const Box& box, const Array& into) const {
  for (const Box& part : tiles_of(box, chunk_.shape)) {
    read_zarr_chunk(file_of(part), chunk_, part, crop(into, relative_to(part, box)));
  }
}

void ZarrArray::require_chunks(const Range& slices) const {
  for (const Box& part : tiles_of({slices, Range{0, shape_[1]}, Range{0, shape_[2]}}, chunk_.shape)) {
    const Range inside = relative_to(part, cell_around(part, chunk_.shape))[0];
    const Index frames = inside.begin == 0 ? chunk_.shape[0] : inside.end;  // The first part gave it its full size.
    const Index rows = (frames - 1) * chunk_.shape[1] + (inside.begin == 0 ? chunk_.shape[1] : part[1].size());
    const Index needed = rows * chunk_.shape[2] * bytes_of(chunk_.type);
    const File file = File::open(file_of(part));
    if (file.size() < needed) reject_cut_off(file.path(), file.size(), needed);
  }
}

std::filesystem::path ZarrArray::file_of(const Box& chunk) const {
  return zarr_chunk_file(folder_, chunk, chunk_.shape);
}

void ZarrArray::write_part(const Box& part, ConstArray from) const {
  const Box chunk = cell_around(part, chunk_.shape);
  Box inside = relative_to(part, chunk);
  std::vector<std::byte> padded;
  if (part[2].end == shape_[2] && chunk[2].end > shape_[2]) {
    // Short rows would take a system call each.
    inside[2].end = chunk_.shape[2];
    padded.resize(count_of(inside) * bytes_of(from.type));
    const Array wide{padded.data(), from.type, shape_of(inside)};
    copy_array(from, crop(wide, whole(from.shape)));
    from = wide;
  }
  const std::filesystem::path path = file_of(chunk);
  make_folder(path.parent_path());
  File file = File::create(path);
  const bool is_first = inside[0].begin == 0 && inside[1].begin == 0 && inside[2].begin == 0;
  if (is_first) file.resize(count_of(chunk) * bytes_of(from.type));  // Chunks at the edges have the full size too.
  write_raw(file, chunk_, inside, from);
  file.close();
}

}  // namespace raymill
