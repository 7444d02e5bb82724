#include "engine/rounds.hpp"

#include <fmt/format.h>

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

void note_steps_on_cpu(const LanePlan& lane, std::vector<std::string>& warnings) {
  if (lane.layout.steps_on_cpu().empty()) return;
  std::string note = fmt::format("{} ran on the CPU, since {} has no kernel for that",
                                 fmt::join(lane.layout.steps_on_cpu(), " and "), lane.device->id());
  if (std::ranges::count(warnings, note) == 0) warnings.push_back(std::move(note));
}

}  // namespace

Devices working(const Devices& devices, const PassResult& so_far) {
  Devices left = devices;
  for (const DeviceWork& work : so_far.devices) {
    std::erase_if(left, [&](const auto& device) { return !work.failure.empty() && device->id() == work.id; });
  }
  return left.empty() ? devices : left;
}

void Rounds::run(std::vector<Range> items, Devices devices, Budget budget, const Control& control, Progress goal) {
  goal.total = count_in(items);
  for (const auto& device : devices) work_of(*device).batches = 0;
  for (const Budget granted = budget; !items.empty();) {
    devices = working(devices, result_);
    const std::optional<Schedule> plan = plan_round(items, devices, budget);
    if (!plan) {
      std::erase(devices, starved_);
      if (devices.empty()) std::rethrow_exception(fault_);
      note_failure(*std::exchange(starved_, nullptr), fault_text_);
      budget = granted;
      continue;
    }
    if (starved_) {
      result_.warnings.push_back(fmt::format("{} ran out of memory, and went on with smaller batches in {}",
                                             starved_->id(), bytes_text(starved_of_ / 2)));
    }
    const Reservation reservation(plan->needs, control.stop);
    Crew crew(control, goal);
    crew.advance(1 - count_in(items) / goal.total);
    run_round(*plan, items, crew, goal.total);
    budget.device = starved_of_ / 2;
  }
  Crew(control, goal).report_end();
}

std::optional<Schedule> Rounds::plan_round(const std::vector<Range>& items, const Devices& devices,
                                           const Budget& budget) {
  try {
    return schedule(pass_, items, endpoint_of(source_), endpoint_of(sink_), devices, budget);
  } catch (const InputError&) {
    if (!starved_) throw;
    return std::nullopt;  // The limit that it names is not the user's.
  }
}

void Rounds::run_round(const Schedule& plan, std::vector<Range>& items, Crew& crew, double total) {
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
  starved_ = nullptr;
  try {
    crew.run_together(int(plan.lanes.size()), [&](int lane) { drive(lane, state, crew); });
  } catch (const DeviceError&) {
    if (!starved_) throw;  // A lone lane shares this crew, which keeps its porters' faults.
  }
  for (std::size_t lane = 0; lane < plan.lanes.size(); ++lane) {
    work_of(*plan.lanes[lane].device).batches += Index(state.board.batches_of(lane));
    if (state.board.batches_of(lane) > 0) note_steps_on_cpu(plan.lanes[lane], result_.warnings);
  }
  items.clear();
  for (const std::size_t batch : state.board.unwritten()) items.push_back(plan.items[batch]);
  // Smaller batches have other pieces, so they cannot go round those already written.
  if (!items.empty() && !state.pieces.empty()) std::rethrow_exception(fault_);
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
    const std::scoped_lock lock(mutex_);
    fault_ = std::current_exception();
    fault_text_ = error.what();
    if (error.cause == DeviceError::Cause::out_of_memory) {
      starved_ = plan.device;
      starved_of_ = plan.device_bytes();
      state.board.close();
    }
    const bool others_remain = state.board.retire(lane);
    if (error.cause == DeviceError::Cause::out_of_memory) return;
    if (!others_remain && !starved_) throw;
    note_failure(*plan.device, error.what());
  }
}

void Rounds::note_failure(const Device& device, const std::string& why) {
  work_of(device).failure = why;
  result_.warnings.push_back(fmt::format("{}; the other devices took over its work", why));
}

DeviceWork& Rounds::work_of(const Device& device) {
  const auto found = std::ranges::find(result_.devices, device.id(), &DeviceWork::id);
  return found != result_.devices.end() ? *found : result_.devices.emplace_back(device.id());
}

}  // namespace raymill
