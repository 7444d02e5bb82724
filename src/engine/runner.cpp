#include "engine/runner.hpp"

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/view.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/callers_stream.hpp"
#include "engine/cached.hpp"
#include "engine/decoded.hpp"
#include "engine/rounds.hpp"

namespace raymill {
namespace {

Box hull(Box a, const Box& b) {
  if (count_of(b) == 0) return a;
  if (count_of(a) == 0) return b;
  for (int axis = 0; axis < 3; ++axis) {
    a[axis] = {std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)};
  }
  return a;
}

/// An array on a GPU is neither read nor written through the host, so only that GPU can work on it.
void require_reach(const Endpoint& endpoint, const Devices& devices) {
  const int gpu = endpoint.resident_on.value_or(on_host);
  for (const auto& device : devices) {
    if (gpu != on_host && gpu != device->gpu())
      reject("{} cannot work on an array that is on cuda:{}", device->id(), gpu);
  }
}

std::vector<Range> items_of(const Pass& pass, const Assignment& assignment) {
  std::vector<Range> items = assignment.items.value_or(std::vector{Range{0, pass.items()}});
  std::erase_if(items, [](const Range& range) { return range.size() == 0; });
  return items;
}

}  // namespace

Runner::Runner(const RunOptions& options, const Control& control, const std::filesystem::path& scratch)
    : control_(control),
      budget_{options.memory ? *options.memory : capacity_of(host_memory, cpu::available_memory) / 2,
              options.device_memory},
      scratch_(options.scratch.empty() ? scratch : options.scratch) {}

void Runner::set_aside(Index bytes, std::string_view purpose) {
  if (bytes > budget_.host) {
    reject("{} need {} of host memory, and this job may use {}; raise --memory", purpose, bytes_text(bytes),
           bytes_text(budget_.host));
  }
  budget_.host -= bytes;
}

void Runner::scan(const Source& source, const Box& box, std::string_view name,
                  const std::function<void(const Box&, const ConstArray&)>& visit) {
  constexpr Index piece_bytes = Index{1} << 20;
  const Storage storage = storage_of(source);
  const std::vector<Box> pieces = storage.pieces(box, piece_bytes);
  const Index buffer_bytes = storage.largest_piece(box, piece_bytes);
  const Index affordable = budget_.host / (buffer_bytes + 2 * storage.bytes_in(whole(storage.unit)));
  const int threads = int(std::clamp<Index>(std::min(affordable, std::ssize(pieces)), 1, cpu::thread_count()));

  const std::optional<ConstArray> in_place = source.resident();

  Crew crew(control_, {.pass = name, .unit = "frames", .total = double(box[0].size())});
  std::atomic<std::size_t> next = 0;
  crew.run_together(threads, [&](int /*thread*/) {
    const Buffer buffer = in_place ? nullptr : cpu::allocate(buffer_bytes);
    for (std::size_t i = next++; i < pieces.size(); i = next++) {
      crew.check();
      clock_.time(name, threads, storage.bytes_in(pieces[i]), [&] {
        if (in_place) return visit(pieces[i], crop(*in_place, pieces[i]));
        const Array data{.data = buffer.get(), .type = source.type(), .shape = shape_of(pieces[i])};
        source.read(pieces[i], data);
        visit(pieces[i], data);
      });
      crew.advance(1.0 / double(pieces.size()));
    }
  });
  crew.report_end();
}

std::shared_ptr<const Source> Runner::decode_once(std::shared_ptr<const Source> source, const Pass& pass,
                                                  const Endpoint& sink, const Devices& devices,
                                                  const Assignment& assignment) {
  const Storage storage = storage_of(*source);
  const std::vector<Range> items = items_of(pass, assignment);
  if (source->resident() || items.empty()) return source;

  // Planned as if it were decoded already, since that is when the depth matters.
  const Schedule plan =
      schedule(pass, items, {{.element_bytes = storage.element_bytes}}, sink, working(devices, so_far_), budget_);
  Box needed{};
  Index read_bytes = 0;
  for (const Batch& batch : plan.batches) {
    for (const Box& input : batch.inputs) {
      needed = hull(needed, input);
      read_bytes += count_of(input) > 0 ? storage.bytes_touched(input) : 0;
    }
  }
  // A cache costs a copy, so plain data must repeat more to repay one.
  const bool plain = count_of(storage.unit) == 1;
  const bool fits = storage.bytes_in(needed) <= budget_.host / 2;
  if (const Index times = read_bytes / storage.bytes_touched(needed); plain && !fits && times >= 8) {
    warn(fmt::format("the slabs that fit in memory read the input {} times over; more --memory is quicker", times));
  }
  if (double(read_bytes) <= (plain ? 2 : 1.5) * double(storage.bytes_touched(needed)) || (plain && !fits)) {
    return source;
  }

  if (fits) {
    // Jobs wait their turn for copies too. The account is its own, so that no pass ever waits for a copy.
    copy_memory_.reset();
    copy_memory_.emplace(std::map<std::string, Need>{{"copies", {storage.bytes_in(needed), budget_.host / 2}}},
                         control_.stop);
    set_aside(storage.bytes_in(needed), "decoded frames");
  }
  if (plain) return cache_in_memory(std::move(source), needed);
  const std::shared_ptr<Decoded> copy =
      fits ? hold_in_memory(*source, needed) : hold_on_disk(*source, needed, plan.depth, scratch_);
  scan(*source, needed, "decode", [&](const Box& piece, const ConstArray& data) { copy->store(piece, data); });
  return copy;
}

PassResult Runner::run(const Pass& pass, const Source& source, Sink& sink, const Devices& devices,
                       std::string_view name, std::string_view unit, const Assignment& assignment) {
  require_reach(endpoint_of(source), devices);
  require_reach(endpoint_of(sink), devices);
  // A lone device is driven by this thread.
  for (const ConstArray& array :
       {source.resident().value_or(ConstArray{}), ConstArray(sink.resident().value_or(Array{}))}) {
    if (devices.size() > 1) cuda::settle_callers_stream(array.gpu, array.stream);
  }
  Devices gpus_first = devices;
  std::ranges::stable_partition(gpus_first, &Device::is_gpu);
  so_far_.counts = {};
  Rounds(pass, source, sink, assignment, clock_, so_far_)
      .run(items_of(pass, assignment), gpus_first, budget_, control_, {.pass = name, .unit = unit});
  return so_far_;
}

}  // namespace raymill
