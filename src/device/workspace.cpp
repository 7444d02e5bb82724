#include "device/workspace.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

constexpr Index alignment = 256;

template <class Void>
BasicArray<Void> bytes_at(Void* data, Index bytes, int gpu) {
  return {.data = data, .type = DataType::uint8, .shape = {1, 1, bytes}, .gpu = gpu};
}

Device& cpu_for_steps() {
  static const std::shared_ptr<Device> device = cpu::open_device();
  return *device;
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

Index Layout::largest_entry() const {
  return entries_.empty() ? 0 : std::ranges::max(entries_, {}, &Entry::bytes).bytes;
}

Layout& Layout::on_cpu(const std::vector<std::string>& steps) {
  steps_on_cpu_.insert(steps_on_cpu_.end(), steps.begin(), steps.end());
  if (!on_cpu_) on_cpu_ = std::make_unique<Layout>();
  return *on_cpu_;
}

Workspace::Workspace(Device& device, const Layout& layout) : gpu_(device.gpu()), queue_(device.lease_queue()) {
  if (layout.on_cpu_) on_cpu_ = std::make_unique<Workspace>(cpu_for_steps(), *layout.on_cpu_);
  const auto take = [&](Index bytes) { return memory_.emplace_back(device.allocate(bytes)).get(); };
  const bool apart = device.largest_allocation().has_value();
  std::byte* next = apart ? nullptr : take(layout.bytes() - layout.allowance_);

  // Small tables that lie side by side travel together, since each copy costs a GPU's driver some microseconds.
  constexpr Index small_bytes = Index{64} << 10;
  std::vector<std::byte> gathered;
  const auto send = [&](const void* from, void* to, Index bytes) {
    if (bytes > 0) queue_->copy(bytes_at(from, bytes, on_host), bytes_at(to, bytes, gpu_));
  };
  const auto send_gathered = [&] {
    send(gathered.data(), next - gathered.size(), std::ssize(gathered));
    gathered.clear();
  };
  for (const Layout::Entry& entry : layout.entries_) {
    if (apart) next = take(entry.bytes);
    const Index room = round_up(entry.bytes, alignment);
    if (const auto* table = static_cast<const std::byte*>(entry.contents.get());
        table != nullptr && !apart && room <= small_bytes) {
      gathered.insert(gathered.end(), table, table + entry.bytes);
      gathered.resize(gathered.size() + room - entry.bytes);
    } else {
      send_gathered();
      if (entry.zeroed) queue_->zero(next, entry.bytes);
      if (entry.contents) send(table, next, entry.bytes);
    }
    addresses_.push_back(next);
    next += room;
  }
  send_gathered();
}

void Workspace::fetch_bytes(const void* from, void* to, Index bytes) const {
  queue_->copy(bytes_at(from, bytes, gpu_), bytes_at(to, bytes, on_host));
  queue_->wait();
}

}  // namespace raymill
