#pragma once

#include <mutex>

#include "engine/lane.hpp"
#include "engine/runner.hpp"

namespace raymill {

/// Runs one pass to its end, whatever its devices do: in one round, or in more if memory runs out.
class Rounds {
 public:
  Rounds(const Pass& pass, const Source& source, Sink& sink, const Assignment& assignment, StageClock& clock)
      : pass_(pass), source_(source), sink_(sink), assignment_(assignment), clock_(clock) {}

  /// `goal` names the pass for the progress bar.
  PassResult run(std::vector<Range> items, Devices devices, Budget budget, const Control& control, Progress goal);

 private:
  /// Leaves in `items` what is still to do. Returns the lane that ran out of memory last, if that ended the round.
  const LanePlan* run_round(const Schedule& plan, std::vector<Range>& items, Crew& crew, double total);
  void drive(std::size_t lane, PassState& state, Crew& crew);
  DeviceWork& work_of(const Device& device);

  const Pass& pass_;
  const Source& source_;
  Sink& sink_;
  const Assignment& assignment_;
  StageClock& clock_;

  std::mutex mutex_;
  PassResult result_;
  const LanePlan* starved_ = nullptr;
  std::exception_ptr shortage_;
};

}  // namespace raymill
