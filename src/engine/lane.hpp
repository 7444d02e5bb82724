#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "core/sink.hpp"
#include "core/source.hpp"
#include "engine/board.hpp"
#include "engine/crew.hpp"
#include "engine/schedule.hpp"
#include "engine/stage_clock.hpp"

namespace raymill {

/// The pieces of batches that are partly written. A device that takes one over leaves them out, since a sink takes
/// each box once.
class WrittenPieces {
 public:
  void add(std::size_t batch, const Box& piece);
  void forget(std::size_t batch);
  [[nodiscard]] bool has(std::size_t batch, const Box& piece) const;
  [[nodiscard]] bool empty() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::size_t, std::set<Shape>> corners_;
};

/// What the devices of one pass share.
struct PassState {
  const Schedule& schedule;
  const Source& source;
  Sink& sink;
  StageClock& clock;
  Board board;
  std::function<void(double share)> on_progress;                     ///< Of all the batches.
  std::function<void(std::size_t batch, const Counts&)> on_written;  ///< From any thread.
  WrittenPieces pieces{};
};

/// Drives one device until every batch is written: later inputs are read, and earlier outputs written, while it
/// computes. `crew` holds its readers and writers.
void run_lane(std::size_t lane, PassState& pass, Crew& crew);

}  // namespace raymill
