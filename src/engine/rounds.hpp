#pragma once

#include <mutex>

#include "engine/lane.hpp"
#include "engine/runner.hpp"

namespace raymill {

/// Runs one pass to its end, whatever its devices do: in one round, or in more if memory runs out.
class Rounds {
 public:
  /// `result` gathers what happens. Devices that it already shows as failed are left out.
  Rounds(const Pass& pass, const Source& source, Sink& sink, const Assignment& assignment, StageClock& clock,
         PassResult& result)
      : pass_(pass), source_(source), sink_(sink), assignment_(assignment), clock_(clock), result_(result) {}

  /// `goal` names the pass for the progress bar.
  void run(std::vector<Range> items, Devices devices, Budget budget, const Control& control, Progress goal);

 private:
  /// Nothing if the device that ran out of memory has too little for any batch.
  std::optional<Schedule> plan_round(const std::vector<Range>& items, const Devices& devices, const Budget& budget);

  /// Leaves in `items` what is still to do.
  void run_round(const Schedule& plan, std::vector<Range>& items, Crew& crew, double total);
  void drive(std::size_t lane, PassState& state, Crew& crew);
  void note_failure(const Device& device, const std::string& why);
  DeviceWork& work_of(const Device& device);

  const Pass& pass_;
  const Source& source_;
  Sink& sink_;
  const Assignment& assignment_;
  StageClock& clock_;
  PassResult& result_;

  std::mutex mutex_;
  std::shared_ptr<Device> starved_;  ///< The last to run out of memory...
  Index starved_of_ = 0;             ///< ...with a plan for this much.
  std::exception_ptr fault_;         ///< The last of any device.
  std::string fault_text_;
};

/// Those that have not failed, or all of them if none is left: one GPU may be named twice.
Devices working(const Devices& devices, const PassResult& so_far);

}  // namespace raymill
