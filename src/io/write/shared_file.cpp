#include "io/write/shared_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/view.hpp"

namespace raymill {
namespace {

constexpr Index least_mapped_bytes = Index{32} << 10;  // Below it, one system call beats two and a page fault.
constexpr Index step_bytes = Index{256} << 10;         // Pages that the kernel has just cleared are still in the cache.

std::span<std::byte> map_on_ram_disk(const File& file, Index bytes) {
  struct statfs disk{};
  if (fstatfs(file.descriptor(), &disk) != 0 || disk.f_type != TMPFS_MAGIC) return {};
  const int readable = open(file.path().c_str(), O_RDWR | O_CLOEXEC);
  if (readable < 0) return {};
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, readable, 0);
  close(readable);
  if (start == MAP_FAILED) return {};
  return {static_cast<std::byte*>(start), static_cast<std::size_t>(bytes)};
}

/// Applies to every page that one frame touches.
bool advise(const Array& frame, int advice) {
  const std::uintptr_t skew = reinterpret_cast<std::uintptr_t>(frame.data) % getpagesize();
  std::byte* const begin = address_of(frame, 0, 0) - skew;
  return madvise(begin, address_of(frame, 0, frame.shape[1] - 1, frame.shape[2]) - begin, advice) == 0;
}

/// Asks for the pages before it touches them, since a fault on a full disk would be a SIGBUS.
bool copy_frame(const ConstArray& from, const Array& to) {
  const Index rows = ceil_div(step_bytes, to.strides[1] * bytes_of(to.type));
  const bool is_copied = std::ranges::all_of(tiles_of(whole(to.shape), {1, rows, to.shape[2]}), [&](const Box& part) {
    if (!advise(crop(to, part), MADV_POPULATE_WRITE)) return false;
    copy_array(crop(from, part), crop(to, part));
    return true;
  });
  advise(to, MADV_DONTNEED);  // The file keeps the pages, and the process's resident memory stays small.
  return is_copied;
}

}  // namespace

SharedFile::SharedFile(const std::filesystem::path& path, Index bytes) : file_(File::create(path)) {
  if (file_.size() < bytes) file_.resize(bytes);
  mapping_ = map_on_ram_disk(file_, bytes);
}

SharedFile::~SharedFile() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void SharedFile::write(const RawLayout& layout, const Box& box, const ConstArray& from) const {
  const std::unique_lock turn(plain_turn_, std::try_to_lock);
  if (turn || mapping_.empty() || box[1].size() * box[2].size() * bytes_of(layout.type) < least_mapped_bytes) {
    write_raw(file_, layout, box, from);
    return;
  }
  const Array all{&mapping_[layout.offset], layout.type, layout.shape};
  for (const Box& frame : tiles_of(box, {1, layout.shape[1], layout.shape[2]})) {
    const ConstArray values = crop(from, relative_to(frame, box));
    // A plain write then succeeds, on a kernel before 5.14, or says what is wrong.
    if (!copy_frame(values, crop(all, frame))) write_raw(file_, layout, frame, values);
  }
}

}  // namespace raymill
