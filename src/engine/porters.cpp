#include "engine/porters.hpp"

#include <utility>

namespace raymill {

Porters::Porters(Crew& crew, Device& device, const Traffic& traffic, const Storage& storage, Carry carry)
    : crew_(crew), device_(device), traffic_(traffic), storage_(storage), carry_(std::move(carry)) {
  for (int thread = 0; thread < traffic.threads; ++thread) {
    threads_.emplace_back([this](const std::stop_token& dismissed) { crew_.attempt([&] { work(dismissed); }); });
  }
}

void Porters::send(Cargo& cargo) {
  const std::vector<Box> pieces = storage_.pieces(cargo.box, traffic_.piece_bytes);
  cargo.pending = std::ssize(pieces);
  cargo.moving = !pieces.empty();
  if (threads_.empty()) {
    Cart cart = make_cart();
    for (const Box& piece : pieces) carry({&cargo, piece}, cart);
    return;
  }
  const std::scoped_lock lock(mutex_);
  for (const Box& piece : pieces) tasks_.push_back({&cargo, piece});
  posted_.notify_all();
}

Cart Porters::make_cart() const {
  if (traffic_.staging_bytes == 0) return {};
  return {device_.allocate_staging(traffic_.staging_bytes), device_.lease_queue()};
}

void Porters::work(const std::stop_token& dismissed) {
  device_.move_thread_near();
  Cart cart = make_cart();
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, dismissed, [&] { return !tasks_.empty(); }) && !dismissed.stop_requested()) {
    const Task task = tasks_.front();
    tasks_.pop_front();
    lock.unlock();
    crew_.check();
    carry(task, cart);
    lock.lock();
  }
}

void Porters::carry(const Task& task, Cart& cart) {
  Cargo& cargo = *task.cargo;
  carry_(cargo, task.piece, cart);
  if (--cargo.pending > 0) return;
  if (cargo.arrived) cargo.arrived();
  cargo.moving = false;
  crew_.wake();
}

}  // namespace raymill
