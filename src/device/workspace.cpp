#include "device/workspace.hpp"

#include "core/box.hpp"

namespace raymill {
namespace {

constexpr Index alignment = 256;

template <class Void>
BasicArray<Void> bytes_at(Void* data, Index bytes, int gpu) {
  return {.data = data, .type = DataType::uint8, .shape = {1, 1, bytes}, .gpu = gpu};
}

}  // namespace

std::size_t Layout::add(Entry entry) {
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

Index Layout::bytes() const {
  Index total = allowance_;
  for (const Entry& entry : entries_) total += round_up(entry.bytes, alignment);
  return total;
}

Workspace::Workspace(Device& device, const Layout& layout)
    : gpu_(device.gpu()), memory_(device.allocate(layout.bytes() - layout.allowance_)), queue_(device.lease_queue()) {
  std::byte* next = memory_.get();
  for (const Layout::Entry& entry : layout.entries_) {
    void* address = next;
    next += round_up(entry.bytes, alignment);
    if (entry.zeroed) queue_->zero(address, entry.bytes);
    if (entry.contents) {
      queue_->copy(bytes_at(entry.contents.get(), entry.bytes, on_host), bytes_at(address, entry.bytes, gpu_));
    }
    addresses_.push_back(address);
  }
}

void Workspace::fetch_bytes(const void* from, void* to, Index bytes) const {
  queue_->copy(bytes_at(from, bytes, gpu_), bytes_at(to, bytes, on_host));
  queue_->wait();
}

}  // namespace raymill
