#include "io/write/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "core/view.hpp"
#include "io/write/disk.hpp"

namespace raymill {
namespace {

constexpr Index least_mapped_bytes = Index{32} << 10;  // Below it, one system call beats two and a page fault.

constexpr Index huge_page_bytes = Index{2} << 20;
constexpr int collapse_advice = 25;  // MADV_COLLAPSE, from Linux 6.1 on.

std::span<std::byte> map_on_ram_disk(const File& file, Index bytes) {
  if (!is_on_ram_disk(file)) return {};
  const int readable = open(file.path().c_str(), O_RDWR | O_CLOEXEC);
  if (readable < 0) return {};
  // Huge pages need an aligned address, so a larger range is found first. Whoever takes it meanwhile only costs speed.
  std::size_t room = bytes + huge_page_bytes;
  void* found = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (found != MAP_FAILED) munmap(found, room);
  void* hint = found != MAP_FAILED ? std::align(huge_page_bytes, bytes, found, room) : nullptr;
  void* start = mmap(hint, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, readable, 0);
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
  const bool is_copied = advise(to, MADV_POPULATE_WRITE);
  if (is_copied) copy_array(from, to);
  advise(to, MADV_DONTNEED);  // The file keeps the pages, and the process's resident memory stays small.
  return is_copied;
}

}  // namespace

SharedFile::SharedFile(const std::filesystem::path& path, Index bytes) : file_(File::create(path)) {
  if (file_.size() < bytes) file_.resize(bytes);
  mapping_ = map_on_ram_disk(file_, bytes);
  collapsed_ = std::vector<std::once_flag>(mapping_.size() / huge_page_bytes);
}

SharedFile::~SharedFile() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void SharedFile::use_huge_pages(const RawLayout& layout, const Box& box) const {
  const Index row_bytes = layout.shape[2] * bytes_of(layout.type);
  for (Index frame = box[0].begin; frame < box[0].end; ++frame) {
    const auto offset_of = [&](Index row) { return layout.offset + (frame * layout.shape[1] + row) * row_bytes; };
    const Index end = std::min(ceil_div(offset_of(box[1].end), huge_page_bytes), std::ssize(collapsed_));
    for (Index page = offset_of(box[1].begin) / huge_page_bytes; page < end; ++page) {
      std::call_once(collapsed_[page], [start = &mapping_[page * huge_page_bytes]] {
        // The kernel collapses only a range that has a page. If it declines, small pages serve.
        if (madvise(start, 1, MADV_POPULATE_WRITE) == 0) madvise(start, huge_page_bytes, collapse_advice);
      });
    }
  }
}

void SharedFile::write(const RawLayout& layout, const Box& box, const ConstArray& from) const {
  use_huge_pages(layout, box);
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
