// Drops work that nobody waits for any more.
#pragma once

#include <fmt/core.h>

#include <list>
#include <mutex>
#include <stop_token>

#include "viewer/messages.hpp"

namespace raymill::viewer {

/// Each pane of each open page has a lane, in which a request stops those before it.
class Lanes {
 public:
  template <class Work>
  Reply run(const std::string& lane, const std::stop_token& closing, Work work) {
    const Place place{*this, enter(lane)};
    const std::stop_callback on_closing(closing, [&] { place.entry->stop.request_stop(); });
    return work(place.entry->stop.get_token());
  }

 private:
  static constexpr std::size_t most_requests = 16;

  struct Entry {
    std::string lane;
    std::stop_source stop;
  };

  struct Place {
    Lanes& lanes;
    std::list<Entry>::iterator entry;

    ~Place() {
      const std::scoped_lock lock(lanes.mutex_);
      lanes.entries_.erase(entry);
    }
  };

  std::list<Entry>::iterator enter(const std::string& lane) {
    const std::scoped_lock lock(mutex_);
    std::size_t wanted = 0;
    for (Entry& entry : entries_) {
      if (entry.lane == lane) entry.stop.request_stop();
      if (!entry.stop.stop_requested()) ++wanted;
    }
    if (wanted >= most_requests) {
      throw Refusal(too_many, fmt::format("{} requests are waiting, which is the limit", most_requests));
    }
    return entries_.insert(entries_.end(), {lane, {}});
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace raymill::viewer
