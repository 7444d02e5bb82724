#include "engine/ledger.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "raymill/error.hpp"

namespace raymill {
namespace {

struct Account {
  Index capacity = 0;
  Index held = 0;
};

struct Ledger {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::map<std::string, Account> accounts;
  std::list<const std::map<std::string, Need>*> waiting;
};

Ledger& ledger() {
  // Never destroyed, since jobs may outlive `main`. A forked child has none of its parent's jobs, and starts afresh.
  static Ledger* const shared = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&ledger()); });
    return new Ledger;
  }();
  return *shared;
}

}  // namespace

Index capacity_of(std::string_view memory, const std::function<Index()>& measure) {
  const std::scoped_lock lock(ledger().mutex);
  Account& account = ledger().accounts[std::string(memory)];
  if (account.held == 0 || account.capacity == 0) account.capacity = measure();
  return account.capacity;
}

Reservation::Reservation(std::map<std::string, Need> needs, const std::stop_token& stop) : needs_(std::move(needs)) {
  Ledger& books = ledger();
  const auto fits = [&](const auto& entry) {
    const Index held = books.accounts[entry.first].held;
    return held == 0 || held + entry.second.bytes <= entry.second.limit;
  };
  std::unique_lock lock(books.mutex);
  const auto place = books.waiting.insert(books.waiting.end(), &needs_);
  const auto competes = [&](const auto* earlier) {
    return std::ranges::any_of(needs_, [&](const auto& entry) { return earlier->contains(entry.first); });
  };
  const bool admitted = books.changed.wait(lock, stop, [&] {
    return std::none_of(books.waiting.begin(), place, competes) && std::ranges::all_of(needs_, fits);
  });
  books.waiting.erase(place);
  books.changed.notify_all();
  if (!admitted) throw Cancelled();
  for (const auto& [memory, need] : needs_) books.accounts[memory].held += need.bytes;
}

Reservation::~Reservation() {
  const std::scoped_lock lock(ledger().mutex);
  for (const auto& [memory, need] : needs_) ledger().accounts[memory].held -= need.bytes;
  ledger().changed.notify_all();
}

}  // namespace raymill
