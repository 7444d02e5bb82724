#include "engine/board.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace raymill {

Board::Board(std::size_t batches, const std::vector<bool>& spare, Clock clock)
    : clock_(std::move(clock)), entries_(batches), open_(batches) {
  std::iota(open_.begin(), open_.end(), 0);
  for (const bool is_spare : spare) lanes_.push_back({.spare = is_spare});
}

std::optional<Board::Claim> Board::claim(std::size_t lane) {
  const std::scoped_lock lock(mutex_);
  Lane& self = lanes_[lane];
  const double now = clock_();
  if (closed_ || rests(self) || (self.spare && self.pace == 0 && !self.held.empty())) return std::nullopt;

  std::optional<std::size_t> batch;
  if (open_.empty()) {
    batch = take_over(self, now);
  } else if (!others_are_sooner(self, now)) {
    batch = open_.front();
    open_.pop_front();
  }
  if (!batch) return std::nullopt;
  if (self.held.empty()) self.since = now;
  return self.held.emplace_back(Claim{*batch, std::stop_source()}).claim;
}

bool Board::rests(const Lane& lane) const {
  const auto working = [](const Lane& other) { return !other.spare && !other.retired; };
  const auto workers = std::size_t(std::ranges::count_if(lanes_, working));
  if (lane.retired || !lane.spare || workers == 0) return lane.retired;
  // A GPU does about this many batches while the CPU does one, so a shorter job has nothing to gain from trying it.
  constexpr std::size_t batches_worth_a_try = 64;
  return spares_hinder_ || (lane.pace == 0 && open_.size() < batches_worth_a_try * workers) ||
         std::ranges::none_of(lanes_, [&](const Lane& other) { return working(other) && other.compute_bound; });
}

/// Spare lanes lose their work for good once they are seen to slow another.
void Board::watch_spares(Lane& lane, double took) {
  if (std::ranges::none_of(lanes_, [](const Lane& other) { return other.spare && !other.held.empty(); })) {
    lane.pace_alone = took;
    return;
  }
  constexpr double tolerated = 1.1;
  if (took <= tolerated * lane.pace_alone) return;
  spares_hinder_ = true;
  for (Lane& other : lanes_) {
    for (; other.spare && !other.held.empty() && !other.held.back().secured; other.held.pop_back()) {
      open_.push_front(other.held.back().claim.batch);
      other.held.back().claim.revoked.request_stop();
    }
  }
}

/// A lane that has finished nothing is taken to be as slow as the slowest known, and none is quicker than it has been
/// on its present batch.
double Board::pace_of(const Lane& lane, double now) const {
  const double known = lane.pace > 0 ? lane.pace : std::ranges::max(lanes_, {}, &Lane::pace).pace;
  return known > 0 ? std::max(known, lane.held.empty() ? 0 : now - lane.since) : 1;
}

/// Whether the other lanes could finish every open batch before this one finished one more.
bool Board::others_are_sooner(const Lane& lane, double now) const {
  const auto started = [&](const Lane& any) { return any.held.empty() || any.pace == 0 ? 0 : now - any.since; };
  const double finish = double(lane.held.size() + 1) * pace_of(lane, now) - started(lane);
  double capacity = 0;
  for (const Lane& other : lanes_) {
    if (&other == &lane || rests(other) || (other.spare && other.pace == 0)) continue;
    capacity +=
        std::max(0.0, std::floor(0.99 * (finish + started(other)) / pace_of(other, now)) - double(other.held.size()));
  }
  return capacity >= double(open_.size());
}

/// The batch that would be finished last, if this idle lane would be clearly sooner.
std::optional<std::size_t> Board::take_over(const Lane& thief, double now) {
  if (!thief.held.empty() || thief.pace == 0) return std::nullopt;
  Lane* victim = nullptr;
  double latest = 1.25 * thief.pace;
  for (Lane& lane : lanes_) {
    if (lane.held.empty() || lane.held.back().secured) continue;
    // A batch that is overdue, or a lane's first, is expected to take as long again.
    const double elapsed = now - lane.since;
    const double left = (lane.pace > elapsed ? lane.pace - elapsed : elapsed - lane.pace) +
                        double(lane.held.size() - 1) * pace_of(lane, now);
    if (left <= latest) continue;
    victim = &lane;
    latest = left;
  }
  if (victim == nullptr) return std::nullopt;
  Claim taken = victim->held.back().claim;
  victim->held.pop_back();
  if (victim->held.empty()) victim->pace = std::max(victim->pace, now - victim->since + latest);
  taken.revoked.request_stop();
  return taken.batch;
}

bool Board::secure(std::size_t lane, std::size_t batch) {
  const std::scoped_lock lock(mutex_);
  std::deque<Held>& held = lanes_[lane].held;
  if (held.empty() || held.front().claim.batch != batch) return false;
  held.front().secured = true;
  return true;
}

bool Board::commit(std::size_t lane, std::size_t batch, double computing) {
  const std::scoped_lock lock(mutex_);
  Lane& self = lanes_[lane];
  if (self.held.empty() || self.held.front().claim.batch != batch) return false;
  const double now = clock_();
  const double took = std::max(now - self.since, 1e-9);
  self.pace = self.pace > 0 ? (self.pace + took) / 2 : took;
  self.compute_bound = computing > 0.9 * took;
  if (!self.spare) watch_spares(self, took);
  self.since = now;
  self.held.pop_front();
  entries_[batch].committer = lane;
  return true;
}

void Board::note_written(std::size_t batch) {
  const std::scoped_lock lock(mutex_);
  entries_[batch].written = true;
  ++written_;
}

bool Board::retire(std::size_t lane) {
  const std::scoped_lock lock(mutex_);
  for (const Held& held : lanes_[lane].held) open_.push_front(held.claim.batch);
  lanes_[lane] = {.retired = true};
  for (std::size_t batch = 0; batch < entries_.size(); ++batch) {
    if (entries_[batch].committer != lane || entries_[batch].written) continue;
    entries_[batch] = {};
    open_.push_front(batch);
  }
  return !std::ranges::all_of(lanes_, &Lane::retired);
}

void Board::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

bool Board::finished() const {
  const std::scoped_lock lock(mutex_);
  return closed_ || written_ == entries_.size();
}

std::vector<std::size_t> Board::unwritten() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::size_t> batches;
  for (std::size_t batch = 0; batch < entries_.size(); ++batch) {
    if (!entries_[batch].written) batches.push_back(batch);
  }
  return batches;
}

std::size_t Board::batches_of(std::size_t lane) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(entries_, [&](const Entry& entry) { return entry.written && entry.committer == lane; });
}

}  // namespace raymill
