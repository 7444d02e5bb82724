#include "device/opencl/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>

#include "core/text.hpp"

namespace raymill::opencl {
namespace {

/// One more than the buffer's, so that its end is not the start of the next.
std::size_t reserved_bytes(Index bytes) { return bytes + 1; }

}  // namespace

std::byte* Memory::take(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  auto buffer =
      context_.create("taking memory", api().clCreateBuffer, context_.handle(), CL_MEM_READ_WRITE, bytes, nullptr);
  void* range = mmap(nullptr, reserved_bytes(bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) {
    fail("cannot reserve {} of addresses for {}; raise ulimit -v", bytes_text(bytes), context_.id());
  }
  return add(range, {std::move(buffer), bytes, false});
}

std::byte* Memory::take_staging(Index bytes) {
  constexpr std::string_view doing = "pinning host memory";
  bytes = std::max<Index>(bytes, 1);
  auto buffer = context_.create(doing, api().clCreateBuffer, context_.handle(),
                                CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  cl_int status = CL_SUCCESS;
  void* mapped = api().clEnqueueMapBuffer(mapping_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                          0, nullptr, nullptr, &status);
  context_.check(status, doing);
  return add(mapped, {std::move(buffer), bytes, true});
}

std::byte* Memory::add(void* address, Block block) {
  const std::scoped_lock lock(mutex_);
  blocks_.emplace(static_cast<std::byte*>(address), std::move(block));
  return static_cast<std::byte*>(address);
}

void Memory::free(std::byte* address) noexcept {
  std::unique_lock lock(mutex_);
  const Block block = std::move(blocks_.extract(address).mapped());
  lock.unlock();
  if (block.is_staging) {
    api().clEnqueueUnmapMemObject(mapping_.get(), block.buffer.get(), address, 0, nullptr, nullptr);
    api().clFinish(mapping_.get());
  } else {
    munmap(address, reserved_bytes(block.bytes));
  }
}

Location Memory::find(const void* address, bool is_staging) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::shared_lock lock(mutex_);
  const auto after = blocks_.upper_bound(byte);
  if (after == blocks_.begin()) return {};
  const auto& [start, block] = *std::prev(after);
  const Index last = is_staging ? block.bytes - 1 : block.bytes;
  if (block.is_staging != is_staging || byte - start > last) return {};
  return {block.buffer.get(), std::size_t(byte - start)};
}

Location Memory::locate(const void* address) const {
  const Location found = find(address, false);
  if (address != nullptr && found.buffer == nullptr) fail("an array is not in the memory of {}", context_.id());
  return found;
}

bool Memory::is_staging(const void* address) const { return find(address, true).buffer != nullptr; }

Index Memory::taken_bytes() const {
  const std::shared_lock lock(mutex_);
  Index total = 0;
  for (const auto& [start, block] : blocks_) total += block.is_staging ? 0 : block.bytes;
  return total;
}

}  // namespace raymill::opencl
