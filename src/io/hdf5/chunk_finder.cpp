#include "io/hdf5/chunk_finder.hpp"

#include <unistd.h>

#include <limits>
#include <new>
#include <utility>

namespace raymill::hdf5 {
namespace {

/// What HDF5 asked to read of a chunk.
struct Request {
  haddr_t address = HADDR_UNDEF;
  hsize_t bytes = 0;
};

struct TapSettings {
  int descriptor;
  haddr_t file_bytes;
  std::optional<Request>* wanted;  ///< While it holds a value, a read of values is noted there and not made.
};

struct TappedFile : H5FD_t {
  TapSettings settings;
  haddr_t end;
};

H5FD_class_t tapping_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;  // The first that the library does not keep for itself.
#endif
  driver.name = "raymill";
  driver.maxaddr = std::numeric_limits<off_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(TapSettings);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new (std::nothrow) TappedFile{{}, *static_cast<const TapSettings*>(H5Pget_driver_info(access)), 0};
  };
  driver.close = [](H5FD_t* file) {
    delete static_cast<TappedFile*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const TappedFile*>(file)->end; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<TappedFile*>(file)->end = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<const TappedFile*>(file)->settings.file_bytes;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t kind, hid_t, haddr_t address, std::size_t bytes, void* into) {
    const TapSettings& tap = static_cast<TappedFile*>(file)->settings;
    if (kind != H5FD_MEM_DRAW || !*tap.wanted) {
      return std::cmp_equal(pread(tap.descriptor, into, bytes, off_t(address)), bytes) ? 0 : -1;
    }
    *tap.wanted = Request{address, bytes};
    return 0;
  };
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
  return driver;
}

/// HDF5 1.10 walks its whole index to say where one chunk is, and takes the first axis for the growing one. Versions
/// also differ on whether that address counts a user block.
bool answers_well(const DataSet& set, Index chunks) {
  constexpr Index most_walked_chunks = 1024;
  const Id file(was_read(H5Iget_file_id(*set.id), set.name));
  hsize_t user_block = 0;
  was_read(H5Pget_userblock(*Id(H5Fget_create_plist(*file)), &user_block), set.name);
  return chunks <= most_walked_chunks && user_block == 0 && set.only_frames_grow;
}

}  // namespace

/// HDF5 does search its index properly in order to read a chunk. So this opens the data set again, through a file
/// driver that only notes where such a read would go.
class ChunkFinder::Tap {
 public:
  explicit Tap(const DataSet& set) {
    const H5FD_class_t driver = tapping_driver();
    driver_ = Id(was_read(H5FDregister(&driver), set.name));
    const TapSettings settings{set.file.descriptor(), haddr_t(set.file_bytes), &wanted_};
    const Id access(was_read(H5Pcreate(H5P_FILE_ACCESS), set.name));
    was_read(H5Pset_driver(*access, *driver_, &settings), set.name);
    const Id file(was_read(H5Fopen(set.file.path().c_str(), H5F_ACC_RDONLY, *access), set.name));
    hobj_ref_t reference{};  // Its name may lead through other files.
    was_read(H5Rcreate(&reference, *set.id, ".", H5R_OBJECT, H5I_INVALID_HID), set.name);
    set_ = Id(was_read(H5Rdereference2(*file, H5P_DEFAULT, H5R_OBJECT, &reference), set.name));
  }

  Request find(const hsize_t* corner, std::uint32_t& skipped_filters) {
    wanted_.emplace();
    std::byte untouched{};
    const bool is_found = H5Dread_chunk(*set_, H5P_DEFAULT, corner, &skipped_filters, &untouched) >= 0;
    const Request request = std::exchange(wanted_, std::nullopt).value_or(Request{});
    return is_found ? request : Request{};
  }

 private:
  std::optional<Request> wanted_;
  Id driver_;
  Id set_;
};

ChunkFinder::ChunkFinder(const DataSet& set, Index chunks)
    : set_(set), tap_(answers_well(set, chunks) ? nullptr : std::make_unique<Tap>(set)) {}

ChunkFinder::~ChunkFinder() = default;

std::optional<ChunkPlace> ChunkFinder::find(const Box& chunk) const {
  const std::array corner = set_.corner_of_chunk(chunk);
  unsigned skipped_filters = 0;
  Request found;
  if (tap_) {
    found = tap_->find(corner.data(), skipped_filters);
  } else {
    was_read(H5Dget_chunk_info_by_coord(*set_.id, corner.data(), &skipped_filters, &found.address, &found.bytes),
             set_.name);
  }
  const auto size = hsize_t(set_.file_bytes);
  if (found.bytes == 0 || found.bytes > size || found.address > size - found.bytes) return std::nullopt;
  return ChunkPlace{{Index(found.address), Index(found.address + found.bytes)}, skipped_filters};
}

}  // namespace raymill::hdf5
