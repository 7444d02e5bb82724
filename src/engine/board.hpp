// Shares a pass's batches among its devices.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

namespace raymill {

/// Devices take batches as they need them. Near the end, one declines a batch that others would finish sooner, and an
/// idle one takes over from one that is slower, so a slow device never holds up the end.
class Board {
 public:
  /// Seconds since any fixed moment.
  using Clock = std::function<double()>;

  struct Claim {
    std::size_t batch;
    std::stop_source revoked;
  };

  /// A lane that is `spare` takes work only while some other is limited by its own computing: the CPU beside GPUs,
  /// whose cores would otherwise be taken from the readers and writers.
  Board(std::size_t batches, const std::vector<bool>& spare, Clock clock);

  /// Lanes work through their claims in order. Nothing now does not mean nothing later.
  std::optional<Claim> claim(std::size_t lane);

  /// Keeps others from taking over a batch that is being written in place. False if one already has.
  bool secure(std::size_t lane, std::size_t batch);

  /// The batch is computed, after `computing` seconds of kernels. True if it is still this lane's to write.
  bool commit(std::size_t lane, std::size_t batch, double computing);
  void note_written(std::size_t batch);

  /// Gives back all that a failed lane has not written. True if another lane remains.
  bool retire(std::size_t lane);

  /// No more claims: lanes end what they hold, and the rest stays unwritten.
  void close();

  /// Whether no claim will ever be granted again.
  [[nodiscard]] bool finished() const;
  [[nodiscard]] std::vector<std::size_t> unwritten() const;
  [[nodiscard]] std::size_t batches_of(std::size_t lane) const;

 private:
  struct Held {
    Claim claim;
    bool secured = false;
  };

  struct Lane {
    bool spare = false;
    bool retired = false;
    bool compute_bound = false;
    double pace = 0;        ///< Seconds a batch; 0 until known.
    double pace_alone = 0;  ///< Of its last batch while no spare lane worked.
    double since = 0;       ///< When its first held batch became the first.
    std::deque<Held> held{};
  };

  struct Entry {
    std::optional<std::size_t> committer;
    bool written = false;
  };

  [[nodiscard]] bool rests(const Lane& lane) const;
  [[nodiscard]] double pace_of(const Lane& lane, double now) const;
  [[nodiscard]] bool others_are_sooner(const Lane& lane, double now) const;
  void watch_spares(Lane& lane, double took);
  std::optional<std::size_t> take_over(const Lane& thief, double now);

  Clock clock_;
  mutable std::mutex mutex_;
  std::vector<Lane> lanes_;
  std::vector<Entry> entries_;
  std::deque<std::size_t> open_;
  std::size_t written_ = 0;
  bool closed_ = false;
  bool spares_hinder_ = false;
};

}  // namespace raymill
