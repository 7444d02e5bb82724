#include "io/hdf5/writer.hpp"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "core/fail.hpp"

namespace raymill::hdf5 {
namespace {

constexpr int gzip_level = 1;  // Noisy counts gain little from the slower levels.

}  // namespace

template <class Result>
Result Writer::checked(Result result) const {
  if (result < 0) fail("cannot write {}: {}", disk_.path().string(), last_error());
  return result;
}

Writer::Writer(const std::filesystem::path& path, Index bytes) : disk_(File::create(path)) {
  // Meets a limit on file size or a full disk here, where it is harmless. HDF5 writes its first block to the disk.
  disk_.resize(bytes);
  disk_.write(0, std::string(page_bytes, '\0'));
  const Turn turn;
  const Id access(checked(H5Pcreate(H5P_FILE_ACCESS)));
  checked(H5Pset_fapl_sec2(*access));
  checked(H5Pset_file_locking(*access, false, true));  // The folder is locked, where the disk can lock at all.
  checked(H5Pset_alignment(*access, 256 * page_bytes, page_bytes));
  file_ = Id(checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)));

  void* handle = nullptr;
  checked(H5Fget_vfd_handle(*file_, H5P_DEFAULT, &handle));
  memory_descriptor_ = *static_cast<int*>(handle);
  const std::string start = File::open(path).head(bytes);
  const int memory = memfd_create("hdf5", MFD_CLOEXEC);
  const bool is_moved = memory >= 0 && write(memory, start.data(), start.size()) == std::ssize(start) &&
                        dup3(memory, memory_descriptor_, O_CLOEXEC) >= 0;
  if (memory >= 0) ::close(memory);
  if (!is_moved) fail("cannot lay out {} in memory: {}", path.string(), raymill::last_error());
  memory_.emplace(File::open(fmt::format("/proc/self/fd/{}", memory_descriptor_)));
}

Id Writer::add_data_set(const char* path, std::span<const hsize_t> lengths, DataType type, hid_t properties) {
  const Id space(checked(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr)));
  const Id link(checked(H5Pcreate(H5P_LINK_CREATE)));
  checked(H5Pset_create_intermediate_group(*link, 1));
  checked(H5Pset_obj_track_times(properties, false));  // So that one job always gives the same bytes.
  return Id(checked(H5Dcreate2(*file_, path, *type_id(type), *space, *link, properties, H5P_DEFAULT)));
}

RawLayout Writer::add_array(const char* path, const Shape& shape, DataType type) {
  const Turn turn;
  const Id properties(checked(H5Pcreate(H5P_DATASET_CREATE)));
  checked(H5Pset_alloc_time(*properties, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(*properties, H5D_FILL_TIME_NEVER));
  const Id set = add_data_set(path, sizes_of(shape), type, *properties);
  const Index offset = checked(static_cast<Index>(H5Dget_offset(*set)));
  values_[offset] = offset + count_of(shape) * bytes_of(type);
  return {shape, type, offset};
}

hid_t Writer::add_gzip_array(const char* path, const Shape& shape, DataType type) {
  const Turn turn;
  const Id properties(checked(H5Pcreate(H5P_DATASET_CREATE)));
  checked(H5Pset_chunk(*properties, 3, sizes_of({1, shape[1], shape[2]}).data()));
  checked(H5Pset_deflate(*properties, gzip_level));
  return *gzip_arrays_.emplace_back(add_data_set(path, sizes_of(shape), type, *properties));
}

void Writer::write_frame(hid_t array, Index frame, std::span<const std::byte> values) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(gzip_level), libdeflate_free_compressor);
  if (!deflater) throw std::bad_alloc();
  std::string packed(libdeflate_zlib_compress_bound(deflater.get(), values.size()), '\0');
  packed.resize(libdeflate_zlib_compress(deflater.get(), values.data(), values.size(), packed.data(), packed.size()));
  std::string last(packed.size(), '\0');
  Range place;
  {
    const Turn turn;
    const Index size_before = memory_->size();
    checked(H5Dwrite_chunk(array, H5P_DEFAULT, 0, sizes_of({frame, 0, 0}).data(), packed.size(), packed.data()));
    // Asking HDF5 for the place walks its whole index. Nearly every chunk goes at the end, and the rest can wait.
    const Index size = memory_->size();
    place = {size - std::ssize(packed), size};
    if (place.begin < size_before) return;
    memory_->read(place.begin, std::as_writable_bytes(std::span(last)));
    if (last != packed) return;
    fallocate(memory_descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place.begin, place.size());
    values_[place.begin] = place.end;
  }
  disk_.write(place.begin, packed);
}

void Writer::add_numbers(const char* path, std::span<const double> numbers) {
  const Turn turn;
  const Id properties(checked(H5Pcreate(H5P_DATASET_CREATE)));
  const Id set = add_data_set(path, std::array{hsize_t{numbers.size()}}, DataType::float64, *properties);
  checked(H5Dwrite(*set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
}

void Writer::set_attribute(const char* path, const char* name, hid_t type, hid_t space, const void* value) {
  const Id attribute(
      checked(H5Acreate_by_name(*file_, path, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
  checked(H5Awrite(*attribute, type, value));
}

void Writer::set_attribute(const char* path, const char* name, const std::string& text) {
  const Turn turn;
  const Id type(checked(H5Tcopy(H5T_C_S1)));
  checked(H5Tset_size(*type, H5T_VARIABLE));  // Fixed strings in attributes end at 64 kB.
  checked(H5Tset_cset(*type, H5T_CSET_UTF8));
  const char* letters = text.c_str();
  set_attribute(path, name, *type, *Id(checked(H5Screate(H5S_SCALAR))), static_cast<const void*>(&letters));
}

void Writer::set_attribute(const char* path, const char* name, std::span<const double> numbers) {
  const Turn turn;
  const hsize_t count = numbers.size();
  set_attribute(path, name, H5T_NATIVE_DOUBLE, *Id(checked(H5Screate_simple(1, &count, nullptr))), numbers.data());
}

void Writer::set_attribute(const char* path, const char* name, Index number) {
  const Turn turn;
  set_attribute(path, name, H5T_NATIVE_INT64, *Id(checked(H5Screate(H5S_SCALAR))), &number);
}

void Writer::close() {
  if (!file_) return;
  {
    const Turn turn;
    gzip_arrays_.clear();
    checked(H5Fclose(file_.release()));
  }
  const Index size = memory_->size();
  disk_.resize(size);
  values_.emplace(size, size);
  Index done = 0;
  for (const auto& [begin, end] : values_) {
    std::string between(begin - done, '\0');
    memory_->read(done, std::as_writable_bytes(std::span(between)));
    disk_.write(done, between);
    done = end;
  }
  memory_.reset();
  disk_.close();
}

}  // namespace raymill::hdf5
