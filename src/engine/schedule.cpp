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

// A ferry pins its whole box, and overlaps no download with its writing, so past this porters repay their threads.
constexpr Index most_ferried_bytes = Index{64} << 20;

/// `host_share` bounds what the threads hold: a staging buffer each, and what the endpoint needs to decode a unit.
Traffic traffic_of(const std::vector<Box>& boxes, const Endpoint& endpoint, const Device& device, int slots,
                   int most_threads, Index host_share) {
  if (endpoint.resident_on == device.gpu()) return {};
  const Storage& storage = endpoint.storage;
  if (device.is_gpu() && endpoint.resident_on == on_host && boxes.size() == 1) {
    const Index bytes = storage.bytes_in(boxes.front());
    if (bytes <= std::min(most_ferried_bytes, host_share)) {
      return {
          .slots = 1, .slot_bytes = bytes, .piece_bytes = best_piece_bytes, .staging_bytes = bytes, .by_ferry = true};
    }
  }
  Traffic traffic{.slots = int(std::min<Index>(slots, std::ssize(boxes))),
                  .piece_bytes = std::clamp(host_share / most_threads, least_piece_bytes, best_piece_bytes)};
  Index total = 0;
  Index largest_piece = 1;
  for (const Box& box : boxes) {
    total += storage.bytes_touched(box);
    traffic.slot_bytes = std::max(traffic.slot_bytes, storage.bytes_in(box));
    largest_piece = std::max(largest_piece, storage.largest_piece(box, traffic.piece_bytes));
  }
  if (device.is_gpu()) traffic.staging_bytes = std::max(largest_piece, traffic.piece_bytes);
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

/// The deepest depth at which equal devices are all busy for 95% of the time, or else the one that comes nearest.
/// Beyond 32, passes run well at any multiple of that, and somewhat deeper than they ask.
Index even_depth(std::vector<Index> depths, Index items, Index devices) {
  constexpr Index step = 32;
  for (Index depth = 2 * step; depths.front() > step && 2 * depth <= 3 * depths.front(); depth += step)
    depths.push_back(depth);
  std::erase_if(depths, [least = std::min(depths.front() / 4, ceil_div(items, devices) / 2)](Index depth) {
    return depth < least;
  });
  return std::ranges::max(depths, {}, [&](Index depth) {
    const double busy = double(items) / double(ceil_div(ceil_div(items, depth), devices) * devices * depth);
    return std::pair(std::min(busy, 0.95), depth);
  });
}

class Scheduler {
 public:
  Scheduler(const Pass& pass, const std::vector<Range>& items, const Endpoint& source, const Endpoint& sink,
            const Devices& devices, const Budget& budget)
      : pass_(pass), items_(items), source_(source), sink_(sink), devices_(devices), host_limit_(budget.host) {
    // A batch that may be taken over must not be computed straight into the output.
    if (devices.size() > 1 && sink.resident_on == on_host) sink_.resident_on.reset();
    for (const auto& device : devices) {
      if (!device->is_gpu()) continue;
      const Index capacity = capacity_of(device->id(), [&] { return device->free_memory() / 10 * 9; });
      device_limits_[device->id()] = std::min(budget.device.value_or(capacity), capacity);
    }
  }

  /// Nothing if not even the shallowest fits; `shortage` then says why.
  std::optional<Schedule> best() {
    for (const Index depth : depths()) {
      Schedule result = make(depth);
      // A third slot evens out the pace of the disks. With one, nothing overlaps, so that is the last resort.
      // Batches of many parts compute in bursts, which more input slots bridge.
      const bool bursts = result.batches.front().inputs.size() > 4;
      for (int slots = 3; slots >= (depth == 1 ? 1 : 2); --slots) {
        if ((bursts && slots > 1 && fit(result, 3 * slots, slots)) || fit(result, slots, slots)) return result;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& shortage() const { return shortage_; }

  /// The GPUs with at least half the memory of the best, if there are any. Other devices must fit in with those.
  [[nodiscard]] Devices strongest() const {
    Index most = 0;
    for (const auto& [id, limit] : device_limits_) most = std::max(most, limit);
    Devices strong = devices_;
    std::erase_if(strong, [&](const auto& device) {
      return device->is_gpu() ? 2 * device_limits_.at(device->id()) < most : !device_limits_.empty();
    });
    return strong;
  }

 private:
  /// Those of the first GPU, which sets the pace.
  [[nodiscard]] std::vector<Index> depths() const {
    const Device& leader = **std::ranges::max_element(devices_, {}, &Device::is_gpu);
    const Index peers = std::ranges::count(devices_, leader.is_gpu(), &Device::is_gpu);
    Index count = 0;
    for (const Range& items : items_) count += items.size();
    std::vector<Index> depths = pass_.depths(leader);
    const Index deepest = std::min(peers > 1 ? even_depth(depths, count, peers) : depths.front(),
                                   std::ranges::max(items_, {}, &Range::size).size());
    std::erase_if(depths, [&](Index depth) { return depth >= deepest; });
    depths.insert(depths.begin(), deepest);
    return depths;
  }

  [[nodiscard]] Schedule make(Index depth) const {
    Schedule result{.depth = depth};
    for (const Range& run : items_) {
      for (const Range& items : runs_of(run, depth)) {
        result.items.push_back(items);
        result.batches.push_back(pass_.batch(items));
      }
    }
    result.lanes.resize(devices_.size());
    for (std::size_t i = 0; i < result.lanes.size(); ++i) {
      LanePlan& lane = result.lanes[i];
      lane.device = devices_[i];
      lane.program = pass_.program(*lane.device, depth, lane.layout);
    }
    return result;
  }

  bool allocations_fit(const LanePlan& lane) {
    const Index bytes = std::max({lane.layout.largest_entry(), lane.input.slot_bytes, lane.output.slot_bytes});
    const Index limit = lane.device->largest_allocation().value_or(bytes);
    if (bytes <= limit) return true;
    shortage_ = fmt::format("this job needs {} in one piece, and {} gives at most {}; use --devices cpu",
                            bytes_text(bytes), lane.device->id(), bytes_text(limit));
    return false;
  }

  bool fit(Schedule& result, int input_slots, int output_slots) {
    std::vector<Box> inputs;
    std::vector<Box> outputs;
    for (const Batch& batch : result.batches) {
      inputs.insert(inputs.end(), batch.inputs.begin(), batch.inputs.end());
      outputs.push_back(batch.output);
    }
    const int lanes = int(result.lanes.size());
    const Index gpus = std::ranges::count_if(result.lanes, [](const LanePlan& lane) { return lane.device->is_gpu(); });
    const int threads = std::clamp(cpu::thread_count() / (gpus > 0 ? int(gpus) : lanes), 2, 32);
    const Index share = host_limit_ / 4 / lanes;
    result.needs = {};
    Need& host = result.needs[std::string(host_memory)] = {0, host_limit_};
    for (LanePlan& lane : result.lanes) {
      lane.input = traffic_of(inputs, source_, *lane.device, input_slots, threads, share);
      lane.output = traffic_of(outputs, sink_, *lane.device, output_slots, threads, share);
      host.bytes +=
          host_bytes(lane.input, source_.storage) + host_bytes(lane.output, sink_.storage) + lane.layout.bytes_on_cpu();
      if (!allocations_fit(lane)) return false;
      Need& own = lane.device->is_gpu()
                      ? result.needs.try_emplace(lane.device->id(), 0, device_limits_[lane.device->id()]).first->second
                      : host;
      own.bytes += lane.device_bytes();
    }
    const auto lacking =
        std::ranges::find_if(result.needs, [](const auto& entry) { return entry.second.bytes > entry.second.limit; });
    if (lacking == result.needs.end()) return true;
    const auto& [memory, need] = *lacking;
    shortage_ =
        memory == host_memory
            ? fmt::format("this job needs at least {} more host memory than it may use; raise --memory",
                          bytes_text(need.bytes - need.limit))
            : fmt::format(
                  "this job needs at least {} on {}, and may use {}; raise --device-memory or use --devices cpu",
                  bytes_text(need.bytes), memory, bytes_text(need.limit));
    return false;
  }

  const Pass& pass_;
  const std::vector<Range>& items_;
  const Endpoint& source_;
  Endpoint sink_;
  const Devices& devices_;
  Index host_limit_;
  std::map<std::string, Index> device_limits_;
  std::string shortage_;
};

}  // namespace

Schedule schedule(const Pass& pass, const std::vector<Range>& items, const Endpoint& source, const Endpoint& sink,
                  const Devices& devices, const Budget& budget) {
  Scheduler all(pass, items, source, sink, devices, budget);
  std::optional<Schedule> result = all.best();
  if (const Devices strong = all.strongest(); strong.size() < devices.size()) {
    std::optional<Schedule> without = Scheduler(pass, items, source, sink, strong, budget).best();
    if (without && (!result || 2 * result->depth <= without->depth)) return std::move(*without);
  }
  if (!result) reject("{}", all.shortage());
  return std::move(*result);
}

}  // namespace raymill
