#include "engine/schedule.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/cpu/cpu_device.hpp"

namespace raymill {
namespace {

// Large enough to fill the bus and hide a system call, small enough to stay in cache and to pin quickly.
constexpr Index best_piece_bytes = Index{4} << 20;
constexpr Index least_piece_bytes = Index{64} << 10;

/// `host_share` bounds what the threads hold: a staging buffer each, and what the endpoint needs to decode a unit.
Traffic traffic_of(const std::vector<Box>& boxes, const Endpoint& endpoint, const Device& device, int slots,
                   int most_threads, Index host_share) {
  if (endpoint.resident_on == device.gpu()) return {};
  const Storage& storage = endpoint.storage;
  Traffic traffic{.slots = int(std::min<Index>(slots, std::ssize(boxes))),
                  .piece_bytes = std::clamp(host_share / most_threads, least_piece_bytes, best_piece_bytes)};
  Index total = 0;
  Index largest_piece = 1;
  for (const Box& box : boxes) {
    total += storage.bytes_touched(box);
    traffic.slot_bytes = std::max(traffic.slot_bytes, storage.bytes_in(box));
    largest_piece = std::max(largest_piece, storage.largest_piece(box, traffic.piece_bytes));
  }
  if (device.backend() != Backend::cpu) traffic.staging_bytes = std::max(largest_piece, traffic.piece_bytes);
  const Index per_thread = traffic.staging_bytes + 2 * storage.bytes_in(whole(storage.unit));
  const Index pieces = ceil_div(total, largest_piece);
  if (total > traffic.piece_bytes) {
    traffic.threads = int(std::clamp<Index>(std::min(pieces, host_share / per_thread), 1, most_threads));
  }
  return traffic;
}

Index host_bytes(const Traffic& traffic, const Storage& storage) {
  return std::max(traffic.threads, 1) * (traffic.staging_bytes + 2 * storage.bytes_in(whole(storage.unit)));
}

Index device_bytes(const LanePlan& lane) {
  return lane.layout.bytes() + lane.input.slots * lane.input.slot_bytes + lane.output.slots * lane.output.slot_bytes;
}

class Scheduler {
 public:
  Scheduler(const Pass& pass, const Endpoint& source, const Endpoint& sink, const Devices& devices,
            const Budget& budget)
      : pass_(pass), source_(source), sink_(sink), devices_(devices), host_limit_(budget.host) {
    for (const auto& device : devices) {
      const Index free = device->backend() == Backend::cpu ? 0 : device->free_memory() / 10 * 9;
      device_limits_.push_back(std::min(budget.device.value_or(free), free) / std::ranges::count(devices, device));
    }
  }

  Schedule best() {
    for (const Index depth : depths()) {
      Schedule result = make(depth);
      // A third slot evens out the pace of the disks. With one, nothing overlaps, so that is the last resort.
      for (int slots = 3; slots >= (depth == 1 ? 1 : 2); --slots) {
        if (fit(result, slots)) return result;
      }
    }
    reject("{}", shortage_);
  }

 private:
  /// Those of the first GPU, which sets the pace.
  [[nodiscard]] std::vector<Index> depths() const {
    const auto gpu =
        std::ranges::find_if(devices_, [](const auto& device) { return device->backend() != Backend::cpu; });
    Index deepest = pass_.items();
    for (const auto& device : devices_) deepest = std::min(deepest, pass_.depths(*device).front());
    std::vector<Index> depths = pass_.depths(gpu != devices_.end() ? **gpu : *devices_.front());
    std::erase_if(depths, [&](Index depth) { return depth >= deepest; });
    depths.insert(depths.begin(), deepest);
    return depths;
  }

  [[nodiscard]] Schedule make(Index depth) const {
    Schedule result{.depth = depth};
    for (const Range& items : runs_of({0, pass_.items()}, depth)) result.batches.push_back(pass_.batch(items));
    result.lanes.resize(std::min(devices_.size(), result.batches.size()));
    for (std::size_t i = 0; i < result.lanes.size(); ++i) {
      LanePlan& lane = result.lanes[i];
      lane.device = devices_[i];
      lane.program = pass_.program(*lane.device, depth, lane.layout);
    }
    return result;
  }

  bool fit(Schedule& result, int slots) {
    std::vector<Box> inputs;
    std::vector<Box> outputs;
    for (const Batch& batch : result.batches) {
      inputs.insert(inputs.end(), batch.inputs.begin(), batch.inputs.end());
      outputs.push_back(batch.output);
    }
    const int lanes = int(result.lanes.size());
    const int threads = std::clamp(cpu::thread_count() / lanes, 2, 32);
    const Index share = host_limit_ / 4 / lanes;
    Index host = 0;
    for (int i = 0; i < lanes; ++i) {
      LanePlan& lane = result.lanes[i];
      lane.input = traffic_of(inputs, source_, *lane.device, slots, threads, share);
      lane.output = traffic_of(outputs, sink_, *lane.device, slots, threads, share);
      host += host_bytes(lane.input, source_.storage) + host_bytes(lane.output, sink_.storage);
      if (lane.device->backend() == Backend::cpu) {
        host += device_bytes(lane);
      } else if (device_bytes(lane) > device_limits_[i]) {
        shortage_ = fmt::format(
            "this job needs at least {} on {}, and may use {}; raise --device-memory or use "
            "--devices cpu",
            bytes_text(device_bytes(lane)), lane.device->id(), bytes_text(device_limits_[i]));
        return false;
      }
    }
    if (host <= host_limit_) return true;
    shortage_ = fmt::format("this job needs at least {} more host memory than it may use; raise --memory",
                            bytes_text(host - host_limit_));
    return false;
  }

  const Pass& pass_;
  const Endpoint& source_;
  const Endpoint& sink_;
  const Devices& devices_;
  Index host_limit_;
  std::vector<Index> device_limits_;
  std::string shortage_;
};

}  // namespace

Schedule schedule(const Pass& pass, const Endpoint& source, const Endpoint& sink, const Devices& devices,
                  const Budget& budget) {
  return Scheduler(pass, source, sink, devices, budget).best();
}

}  // namespace raymill
