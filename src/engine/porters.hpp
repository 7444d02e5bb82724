#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/view.hpp"
#include "engine/crew.hpp"
#include "engine/schedule.hpp"

namespace raymill {

/// A box on the device, on its way in or out.
struct Cargo {
  [[nodiscard]] Array part(const Box& piece) const { return crop(array, relative_to(piece, box)); }

  Box box{};
  Array array{};
  std::size_t batch = 0;
  std::function<void()> arrived;  ///< Called, if set, after the last piece.
  std::atomic<Index> pending = 0;
  std::atomic<bool> moving = false;
  mutable std::mutex filling;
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
  using Carry = std::function<void(const Cargo& cargo, const Box& piece, Cart& cart)>;

  Porters(Crew& crew, Device& device, const Traffic& traffic, const Storage& storage, Carry carry);

  /// Starts to carry every piece. The crew is woken when all have arrived.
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
