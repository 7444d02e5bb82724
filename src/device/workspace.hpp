// Kernels are immutable. They declare their memory in a `Layout` when they are made, so that its size is known before
// any is taken, and find it in a `Workspace` when they run.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/device.hpp"

namespace raymill {

template <class T>
struct Slot {
  std::size_t number = 0;
};

class Layout {
 public:
  /// Holds whatever was left there.
  template <class T>
  Slot<T> scratch(Index count) {
    return {add({.bytes = count * Index{sizeof(T)}})};
  }

  /// Zero when the workspace is made.
  template <class T>
  Slot<T> zeroed(Index count) {
    return {add({.bytes = count * Index{sizeof(T)}, .zeroed = true})};
  }

  template <class T>
  Slot<const T> table(std::vector<T> values) {
    return table(std::make_shared<const std::vector<T>>(std::move(values)));
  }

  template <class T>
  Slot<const T> table(const std::shared_ptr<const std::vector<T>>& values) {
    return {add({.bytes = std::ssize(*values) * Index{sizeof(T)}, .contents = {values, values->data()}})};
  }

  /// Counts memory that a library takes for itself, such as an FFT's work area.
  void allow_for(Index bytes) { allowance_ += bytes; }

  /// The layout for `steps`, such as "stripe removal", that have no kernel on this device and so run on the CPU.
  Layout& on_cpu(const std::vector<std::string>& steps);

  [[nodiscard]] Index bytes() const;
  [[nodiscard]] Index largest_entry() const;
  [[nodiscard]] Index bytes_on_cpu() const { return on_cpu_ ? on_cpu_->bytes() : 0; }
  [[nodiscard]] const std::vector<std::string>& steps_on_cpu() const { return steps_on_cpu_; }

 private:
  friend class Workspace;

  struct Entry {
    Index bytes = 0;
    bool zeroed = false;
    std::shared_ptr<const void> contents{};
  };

  std::size_t add(Entry entry);

  std::vector<Entry> entries_;
  Index allowance_ = 0;
  std::unique_ptr<Layout> on_cpu_;
  std::vector<std::string> steps_on_cpu_;
};

/// A layout's memory on a device, with a queue. The layout must outlive it.
class Workspace {
 public:
  Workspace(Device& device, const Layout& layout);

  template <class T>
  T* operator[](Slot<T> slot) const {
    return static_cast<T*>(addresses_[slot.number]);
  }

  [[nodiscard]] Queue& queue() const { return *queue_; }

  /// That of `Layout::on_cpu`.
  [[nodiscard]] Workspace& on_cpu() const { return *on_cpu_; }

  /// The first value in a slot, once the queued work has ended.
  template <class T>
  [[nodiscard]] T fetch(Slot<T> slot) const {
    T value{};
    fetch_bytes((*this)[slot], &value, sizeof(T));
    return value;
  }

 private:
  void fetch_bytes(const void* from, void* to, Index bytes) const;

  int gpu_;
  std::vector<Buffer> memory_;  // One, or one an entry where their size is limited.
  std::unique_ptr<Workspace> on_cpu_;
  QueueLease queue_;  // After the memory, so that its work ends before that is freed.
  std::vector<void*> addresses_;
};

}  // namespace raymill
