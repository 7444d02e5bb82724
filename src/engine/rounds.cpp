#include "engine/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace raymill {
namespace {

double count_in(const std::vector<Range>& items) {
  double count = 0;
  for (const Range& range : items) count += double(range.size());
  return count;
}

std::vector<bool> spare_lanes(const Schedule& plan) {
  std::vector<bool> spare;
  spare.reserve(plan.lanes.size());
  for (const LanePlan& lane : plan.lanes)
    spare.push_back(!lane.device->is_gpu() && plan.lanes.front().device->is_gpu());
  return spare;
}

}  // namespace

PassResult Rounds::run(std::vector<Range> items, Devices devices, Budget budget, const Control& control,
                       Progress goal) {
  goal.total = count_in(items);
  for (const auto& device : devices) work_of(*device);
  Crew crew(control, goal);
  while (!items.empty()) {
    Schedule plan;
    try {
      plan = schedule(pass_, items, endpoint_of(source_), endpoint_of(sink_), devices, budget);
    } catch (const InputError&) {
      if (shortage_) std::rethrow_exception(shortage_);  // The limit that it names is not the user's.
      throw;
    }
    const Reservation reservation(plan.needs, control.stop);
    if (const LanePlan* starved = run_round(plan, items, crew, goal.total)) {
      devices = {starved->device};
      budget.device = starved->device_bytes() / 2;
      result_.warnings.push_back(fmt::format("{} ran out of memory, and went on with smaller batches in {}",
                                             starved->device->id(), bytes_text(*budget.device)));
    }
  }
  crew.report_end();
  return std::move(result_);
}

const LanePlan* Rounds::run_round(const Schedule& plan, std::vector<Range>& items, Crew& crew, double total) {
  PassState state{
      .schedule = plan,
      .source = source_,
      .sink = sink_,
      .clock = clock_,
      .board = Board(plan.batches.size(), spare_lanes(plan), [watch = Stopwatch()] { return watch.seconds(); }),
      .on_progress = [&, part = count_in(items) / total](double share) { crew.advance(share * part); },
      .on_written =
          [&](std::size_t batch, const Counts& counts) {
            const std::scoped_lock lock(mutex_);
            result_.counts = result_.counts + counts;
            if (assignment_.on_written) assignment_.on_written(plan.items[batch], counts);
          }};
  crew.run_together(int(plan.lanes.size()), [&](int lane) { drive(lane, state, crew); });
  for (std::size_t lane = 0; lane < plan.lanes.size(); ++lane) {
    work_of(*plan.lanes[lane].device).batches += Index(state.board.batches_of(lane));
  }
  items.clear();
  for (const std::size_t batch : state.board.unwritten()) items.push_back(plan.items[batch]);
  return std::exchange(starved_, nullptr);
}

void Rounds::drive(std::size_t lane, PassState& state, Crew& crew) {
  const LanePlan& plan = state.schedule.lanes[lane];
  const bool alone = state.schedule.lanes.size() == 1;
  if (!alone) plan.device->move_thread_near();
  try {
    // With a crew of its own, a lane's failure stops no other.
    const Control shared{.stop = crew.stop_token()};
    Crew own(shared, {});
    run_lane(lane, state, alone ? crew : own);
  } catch (const DeviceError& error) {
    const bool others_remain = state.board.retire(lane);
    const std::scoped_lock lock(mutex_);
    if (others_remain) {
      work_of(*plan.device).failure = error.what();
      result_.warnings.push_back(fmt::format("{}; the other devices took over its work", error.what()));
      return;
    }
    if (error.cause != DeviceError::Cause::out_of_memory || !state.pieces.empty()) throw;
    starved_ = &plan;
    shortage_ = std::current_exception();
  }
}

DeviceWork& Rounds::work_of(const Device& device) {
  const auto found = std::ranges::find(result_.devices, device.id(), &DeviceWork::id);
  return found != result_.devices.end() ? *found : result_.devices.emplace_back(device.id());
}

}  // namespace raymill
