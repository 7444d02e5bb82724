#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/crew.hpp"
#include "engine/schedule.hpp"

namespace raymill {

/// A box on the device, and how many of its pieces are still to be carried.
struct Cargo {
  Box box{};
  Array array{};
  std::atomic<Index> pending = 0;
};

/// What one porter carries pieces with. The CPU needs neither.
struct Cart {
  Buffer staging;
  QueueLease queue;
};

/// The readers, or the writers, of one device. Each has its own staging buffer and queue and blocks on its own
/// transfers; the overlap comes from there being many.
class Porters {
 public:
  using Carry = std::function<void(const Box& piece, const Array& on_device, Cart& cart)>;

  Porters(Crew& crew, Device& device, const Traffic& traffic, const Storage& storage, Carry carry);

  /// Starts to carry every piece. The crew is woken when none is pending.
  void send(Cargo& cargo);

 private:
  struct Task {
    Cargo* cargo;
    Box piece;
  };

  [[nodiscard]] Cart make_cart() const;
  void work(const std::stop_token& dismissed);
  void carry(const Task& task, Cart& cart);

  Crew& crew_;
  Device& device_;
  Traffic traffic_;
  Storage storage_;
  Carry carry_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Task> tasks_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace raymill
